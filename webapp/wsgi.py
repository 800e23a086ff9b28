import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")
application = get_wsgi_application()

# Otherwise one request in ten waits 130 ms while the garbage collector looks through every module that is loaded.
import_module(settings.ROOT_URLCONF)
gc.freeze()
gc.set_threshold(10_000, 1)  # seldom within a request, and never with many requests' leavings at once
