import re
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from runpy import run_path

import pytest
from django.core.exceptions import ImproperlyConfigured

from triage.infrastructure import environment

ROOT = Path(__file__).parents[3]


@pytest.fixture
def settings_with(monkeypatch, tmp_path):
    def settings_with(**variables):
        for name, value in ({"TRIAGE_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": ""} | variables).items():
            monkeypatch.setenv(name, value)
        return run_path(ROOT / "triage" / "settings.py")

    return settings_with


def test_the_defaults_are_private(settings_with, tmp_path):
    settings = settings_with()
    assert not settings["DEBUG"]
    assert settings["ALLOWED_HOSTS"] == ["localhost", "127.0.0.1", "[::1]"]
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700
    assert stat.S_IMODE((tmp_path / "data" / "secret-key").stat().st_mode) == 0o600


def test_processes_that_start_together_agree_on_a_key_that_no_other_installation_has(tmp_path, settings):
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(environment.secret_key, [tmp_path] * 8))
    assert key != settings.SECRET_KEY


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://triage:hunter2@localhost/triage"),
        ("DATABASE_URL", "postgres://triage:hunter2@localhost"),
        ("DATABASE_URL", "postgres://triage:hunter2@localhost:port/triage"),
        ("REDIS_URL", "localhost:6379"),
        ("REDIS_URL", "redis://:hunter2@localhost/0?colour=red"),
        ("TRIAGE_TRUSTED_PROXIES", "the proxy"),
        ("TRIAGE_IDLE_MINUTES", "0"),
        ("TRIAGE_OIDC_URL", "http://login.example.com"),
        ("TRIAGE_OIDC_URL", "https://login.example.com"),
        ("TRIAGE_OIDC_ONLY", "true"),
        ("TRIAGE_URL", "triage.example.com"),
        ("TRIAGE_URL", "https://example.com/triage"),
        ("TRIAGE_SECRET_KEY", "hunter2"),
        ("TRIAGE_EMAIL_URL", "mail.example.com"),
        ("TRIAGE_DATA_DIR", __file__),
    ],
)
def test_a_bad_setting_is_named_without_showing_a_password(settings_with, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        settings_with(**{name: value})
    assert "hunter2" not in str(refusal.value)


def test_sessions_are_short_and_only_an_https_installation_trusts_its_own_machines_proxy(settings_with):
    plain, secure = settings_with(), settings_with(TRIAGE_URL="https://triage.example.com")
    assert (plain["SESSION_COOKIE_AGE"], plain["TRUSTED_PROXIES"]) == (30 * 60, [])
    assert [str(network) for network in secure["TRUSTED_PROXIES"]] == ["127.0.0.1/32", "::1/128"]


def test_a_redis_database_can_be_named_in_the_query(settings_with):
    assert settings_with(REDIS_URL="redis://localhost:6379?db=3")["BROKER_URL"] == "redis://localhost:6379/3"


def test_a_mail_server_is_used_only_when_one_is_set(settings_with):
    assert settings_with()["EMAIL_HOST"] == ""
    settings = settings_with(TRIAGE_EMAIL_URL="smtp+tls://name:word@localhost:587")
    assert (settings["EMAIL_HOST"], settings["EMAIL_PORT"], settings["EMAIL_USE_TLS"]) == ("localhost", 587, True)


def test_the_operations_page_lists_exactly_the_settings_that_are_read():
    source = "".join(path.read_text() for package in ("triage", "detection") for path in (ROOT / package).rglob("*.py"))
    read = set(re.findall(r'(?:\bread|read_url|getenv|environ\.get|environ|envvar)[(\[=]\s*"([A-Z0-9_]+)"', source))
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    table = set(re.findall(r"^\| `([A-Z0-9_]+)` \|", (ROOT / "docs" / "operations.md").read_text(), re.MULTILINE))
    assert {name for name in read if name not in manual} == set()
    assert table <= read
    assert "TRIAGE_DATA_DIR" in table
