"""What protects an installation besides its permissions."""

import httpx
import pytest

from tests.support.services import free_port
from tests.support.waiting import wait_for


def test_a_token_works_but_is_stored_nowhere(server):
    token = server.run("adduser", "robot", "--role", "viewer", "--token").stdout.splitlines()[-1]
    assert server.client_with(token).get("datasets/").status_code == 200
    assert token not in str(server.query("SELECT * FROM triage_apitoken")) + server.log


@pytest.mark.stress
def test_an_https_address_secures_the_cookies_and_passes_the_deployment_check(installation):
    installation.environment["TRIAGE_URL"] = "https://triage.example.com"
    installation.run("adduser", "ada", input="a long password\n" * 2)
    installation.shell(
        "from django.core.management import call_command as run; run('check', deploy=True, fail_level='WARNING')"
    )

    installation.start("web", "--port", port := free_port())
    installation.url = f"http://127.0.0.1:{port}"
    wait_for(lambda: installation.status("/healthz") == 200)
    forwarded = {"Host": "triage.example.com", "Origin": "https://triage.example.com"}
    with httpx.Client(base_url=installation.url, headers=forwarded, timeout=60, trust_env=False) as proxy:
        csrf = proxy.get("/login/").cookies["csrftoken"]
        form = {"login": "ada", "password": "a long password", "csrfmiddlewaretoken": csrf}
        signed_in = proxy.post("/login/", data=form, headers={"Cookie": f"csrftoken={csrf}"})
        assert proxy.get("/login/", headers={"Host": "elsewhere.example.com"}).status_code == 400

    assert {cookie.name: cookie.secure for cookie in signed_in.cookies.jar} == {"csrftoken": True, "sessionid": True}
    assert signed_in.headers["Strict-Transport-Security"] == "max-age=31536000"
