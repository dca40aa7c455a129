"""What each kind of database does in a way of its own."""

import pytest
import trustme

from detection.errors import InputError
from tests.support.sources import connect
from triage.domain.intake.sources import queries
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import check_connection
from triage.models import Source


def only(kind):
    return pytest.mark.parametrize("shop", [kind], indirect=True)


@pytest.fixture
def read(admin, dataset):
    def read(shop, query):
        source = Source(dataset=dataset, connection=connect(admin, "sql", shop.url), query=query, cursor_column="at")
        with queries.opened(source, 60) as opened:
            return opened.sample(10)

    return read


@only("postgresql")
def test_postgresql_gives_the_same_rows_whatever_its_encoding_and_styles(shop, read):
    odd = shop.server.new_database("TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C'")
    for setting in ("DateStyle = 'SQL, DMY'", "IntervalStyle = iso_8601", "TimeZone = UTC"):
        shop.run(f"ALTER DATABASE {odd.url.rpartition('/')[2]} SET {setting}")
    query = "SELECT timestamptz '02/03/2024 08:00' AS at, interval '90 seconds' AS took, text 'Zürich' AS city"
    assert read(odd, query) == [{"at": "2024-03-02 08:00:00+00:00", "took": 90, "city": "Zürich"}]


@only("postgresql")
def test_an_infinite_time_is_blank(shop, read):
    query = "SELECT timestamp 'infinity' AS at, timestamptz '-infinity' AS since, date 'infinity' AS until"
    assert read(shop, query) == [{"at": "", "since": "", "until": ""}]


@only("mariadb")
def test_a_zero_date_is_blank_and_a_time_of_day_stays_one(shop, read):
    shop.run("CREATE TABLE visits (at DATETIME, day DATE, opens TIME)")
    shop.run("INSERT INTO visits VALUES ('0000-00-00', '2024-00-00', '14:30')")
    assert read(shop, "SELECT * FROM visits") == [{"at": "", "day": "", "opens": "14:30:00"}]


@only("mariadb")
def test_mariadb_takes_any_password_and_all_tls_options_together(admin, shop, network, tmp_path):
    network.names.add("localhost")
    network.allow(f"localhost:{shop.server.port}")
    shop.run("CREATE OR REPLACE USER careful@'127.0.0.1' IDENTIFIED BY '5€' REQUIRE X509")
    trustme.CA().cert_pem.write_to_path(another_authority := tmp_path / "another.pem")
    ours = shop.server.certificates

    def check(host="localhost", authority=ours.authority, more=f"&ssl_cert={ours.server}"):
        address = f"mysql://careful@{host}:{shop.server.port}/information_schema"
        check_connection(admin, "sql", Access(f"{address}?ssl_verify_cert=true&ssl_ca={authority}{more}", "5€"))

    check()
    check(host="127.0.0.1", more=f"&ssl_cert={ours.server}&ssl_check_hostname=false")
    for cause, mistake in {
        "Access denied": {"more": ""},
        "mismatch": {"host": "127.0.0.1"},
        "verify failed": {"authority": another_authority},
    }.items():
        with pytest.raises(InputError, match=cause):
            check(**mistake)


def test_sqlite_can_unpack_json(sqlite_shop, read):
    sqlite_shop.run("CREATE TABLE orders (items TEXT)")
    sqlite_shop.run("INSERT INTO orders VALUES ('[4, 7]')")
    assert read(sqlite_shop, "SELECT value AS at FROM orders, json_each(items)") == [{"at": 4}, {"at": 7}]
