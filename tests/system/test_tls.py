"""HTTPS behind a real proxy, and TLS to the mail server and to Redis."""

import re
import ssl

import httpx
import pytest

from tests.support.accounts import PASSWORD
from tests.support.programs import free_port
from tests.support.tls import Certificates, mail_server, nginx, tls_redis
from tests.support.waiting import wait_for

pytestmark = pytest.mark.stress


@pytest.fixture
def certificates(tmp_path):
    return Certificates(tmp_path)


@pytest.fixture
def ada(installation):
    installation.run("adduser", "ada", "--role", "admin", "--email", "ada@example.org", input=f"{PASSWORD}\n" * 2)


def test_behind_nginx_a_browser_signs_in_while_a_guesser_elsewhere_is_locked_out(
    installation, ada, certificates, browser
):
    port, upstream = free_port(), free_port()
    address = installation.environment["TRIAGE_URL"] = f"https://localhost:{port}"
    installation.shell(
        "from django.core.management import call_command as run; run('check', deploy=True, fail_level='WARNING')"
    )
    installation.start("web", "--port", upstream)
    installation.url = f"http://127.0.0.1:{upstream}"
    wait_for(lambda: installation.status("/healthz") == 200)
    trust = ssl.create_default_context(cafile=certificates.authority)
    elsewhere = httpx.HTTPTransport(verify=trust, local_address="127.0.0.2")

    with (
        nginx(certificates.folder, port, [upstream], certificates.server),
        httpx.Client(base_url=address, transport=elsewhere, timeout=60, trust_env=False) as guesser,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        form = {
            "login": "ada",
            "password": "a guess",
            "csrfmiddlewaretoken": guesser.get("/login/").cookies["csrftoken"],
        }
        for number in range(5):
            answer = guesser.post(
                "/login/", data=form, headers={"Origin": address, "X-Forwarded-For": f"192.0.2.{number}"}
            )
        assert answer.status_code == 429
        assert answer.headers["Strict-Transport-Security"] == "max-age=31536000"
        assert guesser.get("/login/", headers={"Host": "elsewhere.example.com"}).status_code == 400

        page = context.new_page()
        page.goto(f"{address}/people/")
        page.get_by_label("Username").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name="Create a link").click()
        assert page.locator("#secret").inner_text().startswith(f"{address}/join/")
        assert {cookie["name"]: cookie["secure"] for cookie in context.cookies()} == {
            "csrftoken": True,
            "sessionid": True,
        }

    events = installation.query("SELECT DISTINCT action, address FROM triage_auditevent WHERE action LIKE 'sign%'")
    assert sorted(events) == [("sign_in", "127.0.0.1"), ("sign_in_failed", "127.0.0.2")]


@pytest.mark.parametrize(("scheme", "is_trusted"), [("smtp+tls", True), ("smtp+ssl", True), ("smtp+tls", False)])
def test_a_reset_link_comes_by_mail_over_tls_from_a_trusted_server_only(
    installation, ada, certificates, page, scheme, is_trusted
):
    with mail_server(certificates, scheme) as (url, received):
        installation.environment["TRIAGE_EMAIL_URL"] = url
        if is_trusted:
            installation.environment["SSL_CERT_FILE"] = str(certificates.authority)
        installation.serve("web")
        page.goto(installation.url)
        page.get_by_role("link", name="Forgot your password?").click()
        page.get_by_label("Email").fill("ada@example.org")
        page.get_by_role("button", name="Send me a link").click()
        page.get_by_text("a link is on its way").wait_for()
    if not is_trusted:
        assert (received, "certificate verify failed" in installation.log) == ([], True)
        return
    [mail] = received
    page.goto(re.search(r"http\S+", mail.get_content())[0])
    for field in ("password1", "password2"):
        page.locator(f"[name={field}]").fill("a quite new phrase")
    page.get_by_role("button", name="Save and sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()


def test_redis_over_tls_needs_a_trusted_certificate_for_its_name(installation, certificates):
    def answers(url):
        installation.environment["REDIS_URL"] = url
        return installation.shell("from triage.celery import broker_answers; print(broker_answers())").strip()

    port, trust = free_port(), f"?ssl_ca_certs={certificates.authority}"
    urls = [
        f"rediss://localhost:{port}/0{trust}",
        f"rediss://localhost:{port}/0",
        f"rediss://127.0.0.1:{port}/0{trust}",
    ]
    with tls_redis(certificates, port):
        assert [answers(url) for url in urls] == ["True", "False", "False"]
