from ipaddress import ip_network

import pytest

from triage.web.visits import client_address


@pytest.mark.parametrize(
    ("forwarded", "address"),
    [
        ("198.51.100.7, 192.0.2.1:4711", "192.0.2.1"),
        ("[2001:db8::1]:4711", "2001:db8::1"),
        ("2001:db8::1:4711", "2001:db8::1:4711"),
        ("[unknown", "127.0.0.1"),
        ("", "127.0.0.1"),
    ],
)
def test_a_proxy_may_give_the_clients_address_with_a_port(rf, settings, forwarded, address):
    settings.TRUSTED_PROXIES = [ip_network("127.0.0.1")]
    assert client_address(rf.get("/", headers={"X-Forwarded-For": forwarded})) == address
