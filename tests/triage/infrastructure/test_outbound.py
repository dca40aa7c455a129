"""Every socket here can reach only the test's own receivers: see the `network` fixture."""

from ipaddress import ip_address

import httpx
import pytest

from triage.domain.outgoing.contents import Notification
from triage.domain.outgoing.services import send_through
from triage.infrastructure.outbound import Allowed, CallFailed, NotAllowed, allowed_addresses, guarded, is_public

NOTE = Notification("Title", "Text", "http://triage.test/")


def post(host, receiver, seconds=30):
    with guarded(host, seconds), httpx.Client(trust_env=False, verify=False, timeout=60) as client:
        return client.post(f"http://{host}:{receiver.port}/", content=b"{}")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fec0::1", "fd00::1", "ff0e::1"),
        *("::ffff:10.1.2.3", "::10.1.2.3", "64:ff9b::10.1.2.3", "2002:a01:203::"),
    ],
)
def test_an_inner_address_is_not_public_in_any_notation(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["11.1.2.3", "2a00::1", "::ffff:11.1.2.3", "64:ff9b::11.1.2.3"])
def test_other_addresses_are_public(address):
    assert is_public(ip_address(address))


@pytest.mark.parametrize("entry", ["https://hooks.test", "hooks.test/path", "*.test", "hooks.test:port", "10.0.0.1/8"])
def test_an_entry_that_would_match_nothing_is_refused(entry):
    with pytest.raises(ValueError):  # noqa: PT011
        Allowed.parse(entry)


def test_a_name_that_resolves_to_a_private_address_is_not_called(network):
    receiver = network.receiver(allowed=False)
    network.names.add("hooks.test")
    with pytest.raises(NotAllowed, match="TRIAGE_OUTBOUND_ALLOW"):
        allowed_addresses("hooks.test", receiver.port)
    with pytest.raises(NotAllowed):
        post("hooks.test", receiver)
    assert receiver.received == []


@pytest.mark.parametrize("entry", ["Hooks.Test", "hooks.test:{port}", "127.0.0.1", "127.0.0.0/8"])
def test_a_listed_name_address_or_network_is_called(network, entry):
    receiver = network.receiver(allowed=False)
    network.names.add("hooks.test")
    network.allow(entry.format(port=receiver.port))
    assert post("hooks.test", receiver).status_code == 200


def test_a_listed_name_does_not_open_its_address_to_other_names(network):
    receiver = network.receiver(allowed=False)
    network.names |= {"hooks.test", "admin.test"}
    network.allow("hooks.test")
    with pytest.raises(NotAllowed):
        post("admin.test", receiver)


def test_apprise_is_guarded_too_even_after_a_redirect(network):
    front, inner = network.receiver(), network.receiver(allowed=False)
    front.status, front.location = 307, inner.url
    for first in (inner, front):
        with pytest.raises(NotAllowed):
            send_through(f"json://127.0.0.1:{first.port}/", NOTE)
    assert (len(front.received), inner.received) == (1, [])


def test_a_call_is_cut_off_when_its_time_is_up(receiver):
    receiver.may_answer.clear()
    with pytest.raises(CallFailed, match=r"within 0\.2 seconds"):
        post("127.0.0.1", receiver, seconds=0.2)


def test_the_guard_ends_with_its_block(network):
    receiver = network.receiver(allowed=False)
    with pytest.raises(NotAllowed):
        post("127.0.0.1", receiver)
    assert httpx.post(receiver.url, content=b"{}", trust_env=False, verify=False).status_code == 200
