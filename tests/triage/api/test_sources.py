from tests.support.factories import api_for
from tests.support.sources import QUERY, create_payments, payment_rows
from triage.domain.store.storage.rows import count_rows


def test_an_admin_connects_and_a_lead_pulls(admin, lead, dataset, sqlite_shop, run_jobs):
    create_payments(sqlite_shop)
    sqlite_shop.insert("payments", payment_rows("2024-03-01"))
    api, sources = api_for(lead), f"/api/v1/datasets/{dataset.pk}/sources/"
    shop = {"name": "Shop", "kind": "sql", "address": sqlite_shop.url}
    assert api.post("/api/v1/connections/", shop).status_code == 403
    connection = api_for(admin).post("/api/v1/connections/", shop).json()["id"]
    assert api.get("/api/v1/connections/").json() == [{"id": connection, "name": "Shop", "kind": "sql"}]

    source = api.post(sources, {"name": "Payments", "connection": connection, **QUERY}).json()["id"]
    run_jobs()
    assert count_rows(dataset) == 40
    assert api_for(admin).delete(f"/api/v1/connections/{connection}/").status_code == 409

    api.patch(f"{sources}{source}/", {"query": "SELECT * FROM gone"})
    run_jobs()
    assert api.get(sources).json()[0]["error"] == "The database said: no such table: gone"
    assert api.delete(f"{sources}{source}/").status_code == 204
    assert count_rows(dataset) == 40
