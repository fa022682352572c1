"""A Django site for gunicorn, over SQLite. SITE names a folder with its cache.json and database."""

import contextlib
import json
import os
import pathlib
import sqlite3
import time

from django.conf import settings
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.template import Context, Template
from django.urls import path
from django.views.decorators.cache import cache_page

FOLDER = pathlib.Path(os.environ["SITE"])
settings.configure(
    ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test",
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
    CACHES={"default": json.loads((FOLDER / "cache.json").read_text())})
application = get_wsgi_application()
if "memlease" in settings.CACHES["default"]["BACKEND"]:  # The stock one would not survive it.
    cache.get_many([f"connect-before-the-fork-{i}" for i in range(20)])


def read_row():
    """A query of 20 ms, which returns the row as it was at its start. reads.log gets its span."""
    start = time.monotonic()
    with contextlib.closing(sqlite3.connect(FOLDER / "database", timeout=60)) as database:
        (version,) = database.execute("SELECT version FROM row").fetchone()
    time.sleep(0.02)
    with open(FOLDER / "reads.log", "a") as log:
        log.write(f"{start} {time.monotonic()}\n")
    return version


FRAGMENT = Template("{% load cache %}{% cache 600 box %}{{ read }}{% endcache %}")
urlpatterns = [
    path("value", lambda _: HttpResponse(cache.get_or_set("value", read_row, 600))),
    path("fragment", lambda _: HttpResponse(FRAGMENT.render(Context({"read": read_row})))),
    path("page/<number>", cache_page(600)(lambda _, number: HttpResponse(read_row()))),
    path("invalidate/<key>", lambda _, key: HttpResponse(cache.delete(key))),
]
