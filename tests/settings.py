"""The site's settings, with a throw-away home so that tests never touch a real one."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("ANCHORBOARD_", "DATABASE_URL", "REDIS_URL"))]:
    if name != "ANCHORBOARD_CHROMIUM":
        del os.environ[name]
if "TEST_DATABASE_URL" in os.environ:
    os.environ["DATABASE_URL"] = os.environ["TEST_DATABASE_URL"]
os.environ["ANCHORBOARD_HOME"] = tempfile.mkdtemp(prefix="anchorboard-")
os.environ["ANCHORBOARD_BROWSER_INTERNET"] = "false"
atexit.register(shutil.rmtree, os.environ["ANCHORBOARD_HOME"], ignore_errors=True)

from anchorboard.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Pages are served from the source files, with no collecting first.
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}  # noqa: F405
STATIC_ROOT = None
WHITENOISE_USE_FINDERS = WHITENOISE_AUTOREFRESH = True
WSGI_APPLICATION = None
if "TEST_DATABASE_URL" not in os.environ:
    # A file, as in use: a job's heartbeat writes from a thread of its own.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}  # noqa: F405
DATABASES["default"]["CONN_MAX_AGE"] = 0  # noqa: F405
