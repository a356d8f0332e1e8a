"""The site's settings, with a throw-away home so that tests never touch a real one."""

import atexit
import os
import shutil
import tempfile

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
