"""Every setting, read once from the environment. docs/configuration.md lists the variables."""

import re
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE

from anchorboard.home import prepare_home, stored_secret_key
from benchmark.browser.options import BrowserOptions
from benchmark.intake.limits import Limits
from benchmark.judging import JudgeOptions
from benchmark.sandbox.options import DockerOptions

django_stubs_ext.monkeypatch()
env = environ.FileAwareEnv()
Options = TypeVar("Options", DockerOptions, JudgeOptions, Limits)


def from_environment(defaults: Options, prefix: str) -> Options:
    """Each field is read from the variable that has the prefix and its name."""
    changes: dict[str, Any] = {}
    for name, default in asdict(defaults).items():
        variable = f"ANCHORBOARD_{prefix}_{name.upper()}"
        if not (text := env.str(variable, "").strip()):
            continue
        try:
            if isinstance(default, tuple):
                changes[name] = tuple(filter(None, map(str.strip, text.split(","))))
            else:
                changes[name] = env.bool(variable) if isinstance(default, bool) else type(default)(text)
        except ValueError:
            kind = "a whole number" if isinstance(default, int) else "a number"
            raise SystemExit(f"{variable} should be {kind}, such as {default}. It is {text}.") from None
    return replace(defaults, **changes)


HOME = prepare_home(env.str("ANCHORBOARD_HOME", "~/.anchorboard"))
SCRATCH_DIR = prepare_home(str(HOME / "scratch"))
PACKAGE_DIR = Path(__file__).parent
# A wheel carries templates/ and static/ inside the package; a checkout keeps them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

SECRET_KEY = env.str("ANCHORBOARD_SECRET_KEY", "") or stored_secret_key(HOME)
DEBUG = env.bool("ANCHORBOARD_DEBUG", False)

# The public address. With https, the site is taken to stand behind a proxy that ends TLS.
SITE_URL: str = env.str("ANCHORBOARD_URL", "").rstrip("/")
if SITE_URL and not (SITE_URL.startswith(("http://", "https://")) and not urlsplit(SITE_URL).path):
    raise SystemExit(f"ANCHORBOARD_URL should look like https://board.example.org, with no path. It is {SITE_URL}.")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
ALLOWED_HOSTS += env.list("ANCHORBOARD_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
USES_HTTPS = SITE_URL.startswith("https://")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = USES_HTTPS
# No other host can set a cookie of such a name, not even an app under a sibling domain.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = (f"{'__Host-' * USES_HTTPS}{name}" for name in ("sessionid", "csrftoken"))
SECURE_HSTS_SECONDS = 180 * 24 * 3600 if USES_HTTPS else 0
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if USES_HTTPS else None
SECURE_REDIRECT_EXEMPT = [r"^health/$"]
# Joining the browsers' preload list binds a whole domain for months: that is its owner's choice, not ours.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
ALLAUTH_TRUSTED_PROXY_COUNT = NINJA_NUM_PROXIES = env.int("ANCHORBOARD_PROXIES", int(USES_HTTPS))
# Each submitted site is served from a host name of its own under this one.
APPS_DOMAIN: str = env.str("ANCHORBOARD_APPS_DOMAIN", "").lower().strip("*.")
if "/" in APPS_DOMAIN or ":" in APPS_DOMAIN or f".{urlsplit(SITE_URL).hostname}".endswith(f".{APPS_DOMAIN}"):
    raise SystemExit("ANCHORBOARD_APPS_DOMAIN should look like apps.example.net, and not have the site under it.")
WEB_WORKERS: int = env.int("ANCHORBOARD_WEB_WORKERS", 2)

INSTALLED_APPS = [
    "anchorboard",
    "leaderboard",
    "benchmark",
    "replays",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.github",
    "django_htmx",
    "django_rq",
    "ninja",
]
MIDDLEWARE = [
    "benchmark.views.apps.app_hosts",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "anchorboard.middleware.TextGZipMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "anchorboard.middleware.UploadGate",
    "django.middleware.csrf.CsrfViewMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "anchorboard.urls"
WSGI_APPLICATION = "anchorboard.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # Overlays and Plotly place things with style attributes.
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "data:", "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF, "https://github.com"],
        "frame-ancestors": [NONE],
    }
}

DATABASES = {"default": env.db_url("DATABASE_URL", f"sqlite:///{quote(str(HOME / 'db.sqlite3'))}")}
DATABASES["default"] |= {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # The site and its workers write at once; only all of these together keep "database is locked" away.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Rate limits live here: every web process must see the same counts, and they must outlast Redis.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

REDIS_URL: str = env.str("REDIS_URL", "")
QUEUE_SOCKET = HOME / "queue.sock"
RQ_QUEUES = {
    name: {"URL": REDIS_URL or f"unix://{quote(str(QUEUE_SOCKET))}?db=0"} for name in ("default", "docker", "judge")
}
# A run whose job has been silent for a lease is queued again.
LEASE_SECONDS: float = env.float("ANCHORBOARD_LEASE_SECONDS", 60)
RUN_SECONDS: int = env.int("ANCHORBOARD_RUN_SECONDS", 1800)
RUN_ATTEMPTS: int = env.int("ANCHORBOARD_RUN_ATTEMPTS", 3)
# Set by `serve` and `worker` for the processes that they start.
WORKER_NAME: str = env.str("ANCHORBOARD_WORKER_NAME", "")

MEDIA_ROOT = HOME / "storage"
# On the same disk as the storage, so that keeping an upload is a rename.
FILE_UPLOAD_TEMP_DIR = SCRATCH_DIR
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "whitenoise.storage.CompressedManifestStaticFilesStorage"},
}
if bucket := env.str("ANCHORBOARD_S3_BUCKET", ""):
    STORAGES["default"] = {
        "BACKEND": "anchorboard.bucket.BucketStorage",
        "OPTIONS": {"bucket_name": bucket, "endpoint_url": env.str("ANCHORBOARD_S3_ENDPOINT", None)},
    }
STATIC_URL = "/static/"
STATIC_ROOT = HOME / "static"
STATICFILES_DIRS = [ASSETS_DIR / "static"]

AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "allauth.account.auth_backends.AuthenticationBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/submissions/"
# How long a one-time sign-in link lasts.
PASSWORD_RESET_TIMEOUT = 24 * 3600
SIGNUP_IS_OPEN: bool = env.bool("ANCHORBOARD_SIGNUP", True)
ACCOUNT_ADAPTER = "anchorboard.accounts.AccountAdapter"
ACCOUNT_SIGNUP_FIELDS = ["username*", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_USERNAME_BLACKLIST = ["admin", "anchorboard", "staff"]
SOCIALACCOUNT_ADAPTER = "anchorboard.accounts.SocialAdapter"
SOCIALACCOUNT_PROVIDERS = {}
if github_id := env.str("ANCHORBOARD_GITHUB_CLIENT_ID", ""):
    SOCIALACCOUNT_PROVIDERS["github"] = {
        "APP": {"client_id": github_id, "secret": env.str("ANCHORBOARD_GITHUB_SECRET")}
    }

ACCESS_LOG: bool = env.bool("ANCHORBOARD_ACCESS_LOG", False)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Django's own handlers print nothing unless DEBUG is on.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # Scanners cause these all day, and the page that they get tells a host what to set.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
        **{app: {"level": env.str("ANCHORBOARD_LOG_LEVEL", "INFO").upper()} for app in INSTALLED_APPS[:4]},
    },
}

REPLAY_PRICES: str = env.str("ANCHORBOARD_PRICES", "")
DEMO: bool = env.bool("ANCHORBOARD_DEMO", True)
TIME_ZONE = "UTC"

BROWSER = BrowserOptions(
    executable=env.str("ANCHORBOARD_CHROMIUM", BrowserOptions.executable),
    internet=env.bool("ANCHORBOARD_BROWSER_INTERNET", BrowserOptions.internet),
    tabs=env.int("ANCHORBOARD_BROWSER_TABS", BrowserOptions.tabs),
)
DOCKER = from_environment(DockerOptions(site=sha256(f"{SECRET_KEY} {HOME}".encode()).hexdigest()[:12]), "DOCKER")
JUDGE = from_environment(JudgeOptions(), "JUDGE")
# US dollars for a million tokens in, and out. Empty: as the price lists have it.
_judge_price = env.str("ANCHORBOARD_JUDGE_PRICE", "")
if _judge_price and not re.fullmatch(r" *\d*\.?\d+ *, *\d*\.?\d+ *", _judge_price):
    raise SystemExit(f"ANCHORBOARD_JUDGE_PRICE should be two numbers, such as 2.5,10. It is {_judge_price}.")
JUDGE_PRICE: tuple[float, ...] = tuple(float(part) for part in _judge_price.split(",") if part)
LIMITS = from_environment(Limits(), "MAX")
