"""Settings come from the environment; docs/reference.md lists them."""

import os
from pathlib import Path
from typing import Any

import django_stubs_ext
import environ

from indexer.home import Home

django_stubs_ext.monkeypatch()
env = environ.Env()
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# torch's threads spin while they wait. At its default that is ruinous when FFmpeg or the web server wants a core, and
# with no spinning a small network trains three times more slowly.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")

try:
    HOME = Home(Path(env.str("SCOPELINE_HOME", "") or "~/.scopeline"))
except OSError as error:
    raise SystemExit(f"SCOPELINE_HOME cannot be used: {error}") from error
PACKAGE = Path(__file__).parent
# The wheel carries the templates and static files inside the package.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

BUCKET: dict[str, str] = {}  # the options of django-storages
if _bucket_name := env.str("SCOPELINE_S3_BUCKET", ""):
    # Without keys boto3 would search for some, and without a shared secret each machine would make its own.
    _needed = ("SCOPELINE_S3_ENDPOINT", "SCOPELINE_S3_ACCESS_KEY", "SCOPELINE_S3_SECRET_KEY", "SCOPELINE_SECRET_KEY")
    if _unset := [name for name in _needed if not env.str(name, "")]:
        raise SystemExit(f"With SCOPELINE_S3_BUCKET, also set {', '.join(_unset)}.")
    if not env.str("SCOPELINE_S3_ENDPOINT").startswith(("https://", "http://")):
        raise SystemExit("SCOPELINE_S3_ENDPOINT must start with https:// or http://.")
    BUCKET = {
        "bucket_name": _bucket_name,
        "endpoint_url": env.str("SCOPELINE_S3_ENDPOINT"),
        "region_name": env.str("SCOPELINE_S3_REGION", "") or "us-east-1",
        "access_key": env.str("SCOPELINE_S3_ACCESS_KEY"),
        "secret_key": env.str("SCOPELINE_S3_SECRET_KEY"),
    }
CACHE_BYTES = round(env.float("SCOPELINE_CACHE_GB", 50) * 2**30)

SECRET_KEY = env.str("SCOPELINE_SECRET_KEY", "") or HOME.secret_key()
DEBUG = env.bool("SCOPELINE_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("SCOPELINE_ALLOWED_HOSTS", default=[])]
# Hosts besides a connected Label Studio from which a pull may fetch the videos that its tasks name.
VIDEO_HOSTS = [host.strip().lower() for host in env.list("SCOPELINE_VIDEO_HOSTS", default=[])]
# Hosts to which a project's webhook may post. One that is reached without encryption is written with its http://.
WEBHOOK_HOSTS = [
    host.strip().lower().removeprefix("https://").rstrip("/").removesuffix(":443")
    for host in env.list("SCOPELINE_WEBHOOK_HOSTS", default=[])
]
SMTP: dict[str, Any] = {}  # the options of Django's SMTP backend
if _smtp_host := env.str("SCOPELINE_SMTP_HOST", "").strip():
    _ports, _security = {"starttls": 587, "tls": 465, "none": 25}, env.str("SCOPELINE_SMTP_SECURITY", "") or "starttls"
    if (_security := _security.lower()) not in _ports:
        raise SystemExit(f"SCOPELINE_SMTP_SECURITY must be one of {', '.join(_ports)}.")
    if not (_port := env.str("SCOPELINE_SMTP_PORT", "") or str(_ports[_security])).isdecimal() or int(_port) > 65535:
        raise SystemExit("SCOPELINE_SMTP_PORT must be a port's number.")
    if "@" not in (DEFAULT_FROM_EMAIL := env.str("SCOPELINE_MAIL_FROM", "").strip()):
        raise SystemExit("With SCOPELINE_SMTP_HOST, also set SCOPELINE_MAIL_FROM to an email address.")
    SMTP = {
        "host": _smtp_host,
        "port": int(_port),
        "username": env.str("SCOPELINE_SMTP_USER", ""),
        "password": os.environ.get("SCOPELINE_SMTP_PASSWORD", ""),  # `env` takes a leading $ for a variable's name
        "use_tls": _security == "starttls",
        "use_ssl": _security == "tls",
    }
SITE_URL = env.str("SCOPELINE_URL", "").strip().rstrip("/")  # for the links in messages
if (SMTP or WEBHOOK_HOSTS) and not SITE_URL.startswith(("https://", "http://")):
    raise SystemExit(
        "For email or webhooks, set SCOPELINE_URL to the site's address, such as https://scopeline.example."
    )
# Only the tests set this. Their drawn video shows no patient, and is not screened.
GENERATED_VIDEO = False
TIME_ZONE = env.str("SCOPELINE_TIME_ZONE", "UTC")
LANGUAGE_CODE = "en-gb"
USE_I18N = False

INSTALLED_APPS = [
    "indexer",
    "annotations",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "knox",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "indexer.web.middleware.limit_request_size",
    "indexer.web.middleware.keep_private",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "indexer.accounts.single_sign_on.SingleSignOn",
    "annotations.viewer.middleware",
    "indexer.web.middleware.reserve_stack",
    "indexer.web.errors.show_errors_to_people",
    "indexer.audit.middleware.audit",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "indexer.urls"
CSRF_FAILURE_VIEW = "indexer.web.errors.stale_form"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "indexer.notifications.pages.switches",
            ],
            "builtins": ["annotations.pages.filters"],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # so that there is no collectstatic step
WHITENOISE_MAX_AGE = 0  # names carry no hash, and an upgrade must not mix old scripts with new

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": {**env.db("DATABASE_URL"), "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
    _shared_cache = {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "scopeline_cache"}
else:
    _shared_cache = {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": str(HOME.scratch / "cache"),
    }
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": HOME.root / "scopeline.sqlite3",
            "CONN_MAX_AGE": 60,
            # Taking the write lock at BEGIN makes writers queue up instead of failing halfway.
            "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 60},
        }
    }

CACHES = {
    # Failed sign-ins are counted here, so every web process on every machine must see it.
    "default": {**_shared_cache, "OPTIONS": {"MAX_ENTRIES": 100_000}},
    "process": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 10_000}},
}

# Each is a `JobKind`.
JOB_KINDS = [
    "indexer.ingest.jobs.INGEST",
    "indexer.ingest.jobs.DRY_RUN",
    "indexer.label_studio_sync.jobs.PULL",
    "indexer.label_studio_sync.jobs.PUSH",
    "indexer.exports.jobs.DATASET",
    "indexer.media.jobs.PLAYBACK",
    "indexer.privacy.jobs.SCREEN",
    "indexer.training.jobs.TRAIN",
    "indexer.prelabelling.jobs.PRELABEL",
    "indexer.training.jobs.EVALUATE",
    "indexer.sharing.jobs.CUT",
    "indexer.insights.note.jobs.CHECK_PICTURES",
    "indexer.prelabelling.jobs.ENCODE",
    "indexer.prelabelling.jobs.ENCODE_UPLOAD",
    "indexer.prelabelling.jobs.READ",
    "indexer.forecasting.causal.REPLAY",
    "indexer.training.jobs.IMPORT_MODEL",
    "indexer.forecasting.jobs.FORECAST",
    "indexer.training.jobs.EVALUATE_FORECASTS",
    "indexer.forecasting.jobs.TRAIN_VLM",
    "indexer.forecasting.jobs.TRAIN_GENERATOR",
]
# Each is a function without arguments, which several processes may run at once.
CHORES = {
    # For the whole site, in every worker, every few seconds.
    "sweeper": [
        "indexer.jobs.sweeper.sweep",
        "indexer.notifications.delivery.deliver_in_background",
        "indexer.training.retraining.queue_due_retraining",
        "indexer.privacy.screening.queue_backlog",
        "indexer.sharing.downloads.discard_expired",
        "indexer.ingest.uploads.discard_expired",
        "indexer.ingest.replacing.discard_expired",
        "indexer.forecasting.generated_frames.discard_expired",
    ],
    # For one machine's own files: about once a minute in `start` and in workers, and after each command on a project.
    "home": [
        "indexer.storage.drafts.clear_abandoned",
        "indexer.operations.leftovers.clear_temporary_files",
        "indexer.storage.removal.finish",
        "indexer.operations.leftovers.tidy_cache",
        "indexer.operations.leftovers.clear_ended_jobs",
    ],
    # As often, but not after commands, which should not wait for a bucket.
    "housekeeping": [
        "indexer.exports.archives.discard_expired",
        "indexer.forecasting.withdrawing.discard_withdrawn",
        "indexer.operations.leftovers.purge_deleted_files",
        "indexer.prelabelling.replay_backlog.queue_next",
    ],
}

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or f"sqla+sqlite:///{HOME.root / 'broker.sqlite3'}"
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 1} if CELERY_BROKER_URL.startswith("redis") else {}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# How long a running job may go without a heartbeat before another worker takes it over.
JOB_SILENCE_SECONDS = env.float("SCOPELINE_JOB_SILENCE_SECONDS", 45)
GPU_DECODING = env.bool("SCOPELINE_GPU_DECODING", default=True)
CELERY_IMPORTS = ["indexer.jobs.tasks"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# Else a busy worker would keep the next job from an idle one. Celery can do this only on Redis.
CELERY_WORKER_DISABLE_PREFETCH = CELERY_BROKER_URL.startswith("redis")
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

AUTH_USER_MODEL = "annotations.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    # By the exact name: an older site may hold both Ödön and ödön, and allauth then finds neither.
    "django.contrib.auth.backends.ModelBackend",
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "account_login"
ACCOUNT_ADAPTER = "indexer.accounts.sign_in.Adapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*"]
ACCOUNT_RATE_LIMITS = {"login_failed": "20/m/ip,5/15m/key"}
ACCOUNT_SESSION_REMEMBER = False  # computers in a hospital are shared
MFA_TOTP_ISSUER = "Scopeline"
MFA_ALLOW_UNVERIFIED_EMAIL = True
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"  # no library sends mail; see notifications/
if _issuer := env.str("SCOPELINE_OIDC_ISSUER", ""):
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    _provider = {
        "provider_id": "sso",
        "name": env.str("SCOPELINE_OIDC_NAME", "single sign-on"),
        "client_id": env.str("SCOPELINE_OIDC_CLIENT_ID"),
        "secret": env.str("SCOPELINE_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": _issuer},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider], "OAUTH_PKCE_ENABLED": True}}
# Browsers share cookies between ports, and Label Studio, often on the same host, uses Django's default names.
SESSION_COOKIE_NAME = "scopeline_session"
CSRF_COOKIE_NAME = "scopeline_csrf"
if env.bool("SCOPELINE_BEHIND_HTTPS_PROXY", False):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^health/", "^api/metrics/"]  # asked for from behind the proxy
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    ALLAUTH_TRUSTED_PROXY_COUNT = 1
# An internal location of nginx that maps to /. It then sends each file, once Scopeline has allowed it.
PROXY_FILES_AT = env.str("SCOPELINE_PROXY_FILES_AT", "").rstrip("/")

DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 500
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]
FILE_UPLOAD_TEMP_DIR = HOME.scratch
FILE_UPLOAD_PERMISSIONS = 0o600

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "knox.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["annotations.api.throttling.RequestRate"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "annotations.api.base.explain_error",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Scopeline",
    "DESCRIPTION": "Make a token on your Account page and send it as `Authorization: Token <token>`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/icon.svg",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "ENUM_NAME_OVERRIDES": {
        "TimelineKind": "annotations.models.Timeline.Kind",
        "ReviewEventKind": "annotations.models.ReviewEvent.Kind",
        "CaseFieldKind": "annotations.models.CaseField.Kind",
        "LogEntryKind": "indexer.models.LogEntry.Kind",
        "JobKind": "indexer.models.jobs.kind_choices",
        "BuiltInTaxonomyEnum": "annotations.taxonomy.built_in.BUILT_IN_NAMES",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
