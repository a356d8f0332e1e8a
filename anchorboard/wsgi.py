import gc
import os

import django
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "anchorboard.settings")
django.setup()

from anchorboard.assets import collect_assets  # noqa: E402

collect_assets()
application = get_wsgi_application()
# Loads every view before the server forks, so that its processes share them and no visitor waits for it.
get_resolver().check()
# A full collection over all those modules would stall a request, and copy the pages that the forks share.
gc.freeze()
