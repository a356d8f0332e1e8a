"""Every setting, read once from the environment. docs/configuration.md lists the variables."""

from pathlib import Path

import django_stubs_ext
import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE

from anchorboard.home import prepare_home, stored_secret_key
from benchmark.browser.options import BrowserOptions

django_stubs_ext.monkeypatch()
env = environ.FileAwareEnv()

HOME = prepare_home(env.str("ANCHORBOARD_HOME", "~/.anchorboard"))
PACKAGE_DIR = Path(__file__).parent
# A wheel carries templates/ and static/ inside the package; a checkout keeps them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

SECRET_KEY = env.str("ANCHORBOARD_SECRET_KEY", "") or stored_secret_key(HOME)
DEBUG = env.bool("ANCHORBOARD_DEBUG", False)
ALLOWED_HOSTS = env.list("ANCHORBOARD_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])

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
    "django_htmx",
    "django_rq",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "anchorboard.urls"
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
        "frame-ancestors": [NONE],
    }
}

DATABASES = {"default": env.db_url("DATABASE_URL", f"sqlite:///{HOME / 'db.sqlite3'}")}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # The site and its workers write at once; only all of these together keep "database is locked" away.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

RQ_QUEUES = {"default": {"URL": env.str("REDIS_URL", f"unix://{HOME / 'queue.sock'}?db=0")}}

MEDIA_ROOT = HOME / "storage"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True

LOGIN_URL = "/accounts/login/"
TIME_ZONE = "UTC"

BROWSER = BrowserOptions(
    executable=env.str("ANCHORBOARD_CHROMIUM", BrowserOptions.executable),
    internet=env.bool("ANCHORBOARD_BROWSER_INTERNET", BrowserOptions.internet),
    tabs=env.int("ANCHORBOARD_BROWSER_TABS", BrowserOptions.tabs),
)
