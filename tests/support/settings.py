"""The product's settings on a temporary folder. Tests never touch the installation that the shell points at."""

import atexit
import os
import shutil
import tempfile
from datetime import timedelta

for name in list(os.environ):
    if name in ("DATABASE_URL", "REDIS_URL") or name.startswith(("TRIAGE_", "AWS_")):
        del os.environ[name]
os.environ["TRIAGE_DATA_DIR"] = tempfile.mkdtemp(prefix="triage-tests-")
atexit.register(shutil.rmtree, os.environ["TRIAGE_DATA_DIR"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
# boto3 must not look for real credentials, in files or from a cloud's metadata service.
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"  # Playwright keeps an event loop on the thread that tests run on.

from triage.settings import *  # noqa: E402, F403
from triage.settings import DATA_DIR, DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, so that threads meet the same locks as in production.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    # Whatever counts on an order that it did not ask for then fails each time, and not now and then on PostgreSQL.
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA reverse_unordered_selects=ON"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise each test client lists every static file.
# Tests that move the clock by days stay signed in.
LONGEST_SESSION = timedelta(days=10_000)
SESSION_COOKIE_AGE = int(LONGEST_SESSION.total_seconds())
