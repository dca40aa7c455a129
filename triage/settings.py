"""Django's settings. What an admin can change comes from the environment: see docs/operations.md."""

from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

from csp.constants import NONE, SELF

from triage.infrastructure import environment, upload_limit

# The installation

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key(DATA_DIR)
DEBUG = False

DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BROKER_URL = environment.broker_url()
# allauth counts tries at a second factor here, and remembers used codes, so every web server must share it.
CACHES = {"default": {"BACKEND": "triage.server.cache.JsonCache"}}

STORAGES = {
    "default": environment.file_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
MAX_UPLOAD_BYTES = upload_limit.MAX_UPLOAD_BYTES

globals().update(environment.email())
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.read("TRIAGE_EMAIL_FROM") or "triage@localhost"
OUTBOUND_ALLOW = environment.outbound_allow()
METRICS_TOKEN = environment.read("TRIAGE_METRICS_TOKEN")

TIME_ZONE = "UTC"
USE_I18N = False

# The address that people use decides which hosts are answered, and whether everything must be HTTPS.

_url = environment.public_url()
PUBLIC_URL = f"{_url.scheme}://{_url.netloc}" if _url else ""
LOCAL_URL = "http://127.0.0.1:8000"  # For links in messages when there is no public one. The web server corrects it.
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([_url.hostname] if _url else [])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if _url else []
HTTPS = PUBLIC_URL.startswith("https:")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
# HSTS for subdomains, and preloading, bind other sites for years. That is for the domain's owner to set in the proxy.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
TRUSTED_PROXIES = environment.trusted_proxies(https=HTTPS)

# The application

INSTALLED_APPS = [
    "triage",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "allauth.usersessions",
    "axes",
    "csp",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "triage.web.visits.VisitMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "triage.web.health.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "triage.web.accounts.sessions.SessionPolicyMiddleware",
    "axes.middleware.AxesMiddleware",
    "triage.web.refusals.RefusalMiddleware",
    "triage.web.outages.OutageMiddleware",
]
ROOT_URLCONF = "triage.urls"
WSGI_APPLICATION = "triage.wsgi.application"

# templates/ and static/ lie inside the package in a wheel, and beside it in a checkout.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "triage.web.access.page_context",
            ],
            "builtins": [
                "django.templatetags.static",
                *(f"triage.templatetags.{name}" for name in ("desk", "display", "figures", "layout")),
            ],
        },
    },
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20  # Any body but a file. A push of 50,000 narrow rows fits.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # The column-roles form of a wide file has a few fields per column.

STATIC_URL = "static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True  # Serves the files where they lie, so there is no collectstatic step.

# Signing in

AUTH_USER_MODEL = "triage.User"
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

SESSION_COOKIE_AGE = environment.idle_seconds()  # Counted from the session's last renewal.
LONGEST_SESSION = timedelta(hours=12)

ACCOUNT_ADAPTER = "triage.web.accounts.adapters.AccountAdapter"
ACCOUNT_FORMS = {"reset_password": "triage.web.accounts.sign_in.ForgotForm"}
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "triage.domain.upkeep.accounts.reset_links.ResetKeys"
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_EMAIL_VERIFICATION = "none"  # An address never identifies anyone here, and mail is optional.
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "Triage: "
ACCOUNT_RATE_LIMITS = {"login_failed": "5/5m/key"}  # Limits guesses at a second factor. Axes limits passwords.

MFA_ADAPTER = "triage.web.accounts.adapters.SecondFactorAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Triage"
MFA_TOTP_TOLERANCE = 1  # A code typed just as it changes still counts.

SOCIALACCOUNT_ADAPTER = "triage.web.accounts.adapters.SingleSignOnAdapter"
SOCIALACCOUNT_LOGIN_ON_GET = True  # The content policy stops a form from leading to the provider.
_sso = environment.single_sign_on()
SOCIALACCOUNT_PROVIDERS = _sso.get("SOCIALACCOUNT_PROVIDERS", {})
OIDC_ROLES: dict[str, str] = _sso["OIDC_ROLES"]
OIDC_GROUPS_CLAIM: str = _sso["OIDC_GROUPS_CLAIM"]
OIDC_ONLY: bool = _sso["OIDC_ONLY"]

# Counted per name and address together, so that one person's typos don't lock out an office.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_USERNAME_CALLABLE = "triage.domain.upkeep.accounts.protection.name_tried"
AXES_LOCKOUT_TEMPLATE = "429.html"
AXES_DISABLE_ACCESS_LOG = True  # The audit log has it.
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],  # Bootstrap draws its form controls with inline SVG.
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    },
}

# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["triage.api.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["triage.api.authentication.WithinScope"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": [
        "triage.api.formats.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "triage.api.errors.handle",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Triage API",
    "VERSION": version("anomaly-triage"),
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "triage.api.error_schema.describe_errors",
    ],
    "ENUM_NAME_OVERRIDES": {
        "CaseStatus": "triage.models.cases.CaseStatus",
        "ColumnRole": "detection.tables.roles.Role",
        "HitVerdict": "triage.api.ledger.HIT_VERDICTS",
        "Decision": "triage.models.alerts.Decision",
        "MemberRole": "triage.models.datasets.MemberRole",
        "NotificationType": "triage.api.notifications.NOTIFICATION_TYPES",
        "RuleKind": "triage.models.rules.RuleKind",
        "StudyKind": "triage.models.studies.StudyKind",
        "WebhookEventType": "triage.api.webhooks.EVENT_TYPES",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {
            "class": "triage.infrastructure.logs.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "triage": {"level": "INFO"},
        # Below ERROR, Django logs the path of each refused request, and Waitress each moment of queueing.
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        # Its warnings quote parts of its URLs, which are secrets.
        "apprise": {"propagate": False},
    },
}
