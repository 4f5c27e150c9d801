import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from indexer.web.bodies import reading_chunks

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "indexer.settings")
application = reading_chunks(get_wsgi_application())

# The code never becomes garbage, and walking it in each full collection would add 50 ms or more to a request.
get_resolver().url_patterns  # noqa: B018 (imports every view)
gc.freeze()
