from tests.support.factories import api_for
from tests.support.feeds import payments
from tests.support.uploads import stored

ROWS = payments(60).assign(shop=lambda rows: rows.index % 7 + 0.5)


def patch(lead, dataset, **body):
    return api_for(lead).patch(f"/api/v1/datasets/{dataset.pk}/", body, format="json")


def test_a_dataset_gives_its_rows_and_roles(add, dataset, lead):
    add(ROWS[:40])
    add(ROWS)
    answer = api_for(lead).get(f"/api/v1/datasets/{dataset.pk}/").json()
    assert (answer["rows"], answer["roles"]["amount"], answer["roles"]["entities"]) == (60, "amount", ["card"])


def test_a_column_that_is_given_a_role_leaves_its_old_one_and_the_rest_stay(add, dataset, lead):
    add(ROWS)
    roles = patch(lead, dataset, roles={"label": "Fraud", "categories": ["card"]}).json()["roles"]
    assert [roles[name] for name in ("label", "categories", "entities", "time")] == ["fraud", ["card"], [], "time"]


def test_a_role_that_needs_another_type_has_the_files_read_again(add, dataset, lead, run_jobs):
    add(ROWS)
    patch(lead, dataset, roles={"entities": ["card", "shop"]})
    run_jobs()
    dataset.refresh_from_db()
    assert (dataset.roles.entities, stored(dataset, "shop")[0]) == (("card", "shop"), "0.5")


def test_roles_that_do_not_fit_change_nothing(add, dataset, lead):
    add(ROWS)
    answer = patch(lead, dataset, capacity=3, roles={"time": "when"})
    dataset.refresh_from_db()
    assert (answer.status_code, '"when"' in answer.json()["detail"], dataset.capacity) == (400, True, 10)


def test_roles_given_before_the_first_file_are_completed_from_it(add, dataset, lead):
    patch(lead, dataset, roles={"label": "fraud", "entities": ["shop"]})
    assert '"shop"' in add(ROWS.drop(columns="shop")).error
    add(ROWS)
    assert (dataset.roles.label, dataset.roles.entities, dataset.roles.amount) == ("fraud", ("shop", "card"), "amount")


def test_a_loading_rule_that_costs_rows_is_refused_with_the_counts_until_they_are_accepted(
    add, dataset, lead, run_jobs
):
    add(ROWS)
    by_country = {"mode": "key", "key": ["country"]}
    refusal = patch(lead, dataset, loading=by_country)
    assert (refusal.status_code, refusal.json()["detail"][:16]) == (409, "57 rows would go")

    patch(lead, dataset, loading=by_country, accept_loss=True)
    run_jobs()
    answer = api_for(lead).get(f"/api/v1/datasets/{dataset.pk}/").json()
    assert (answer["rows"], answer["loading"]["key"], "country" in answer["loading"]["description"]) == (
        3,
        ["country"],
        True,
    )
