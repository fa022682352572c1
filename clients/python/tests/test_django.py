"""The back end, within one process."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import django
import pytest
from django.conf import settings
from django.contrib.sessions.backends.cache import SessionStore
from django.core.cache import cache, caches
from django.core.cache.utils import make_template_fragment_key
from django.core.exceptions import ImproperlyConfigured
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpResponse
from django.template import Context, Template
from django.test import Client, RequestFactory, override_settings
from django.urls import path
from django.utils.cache import get_cache_key
from django.views.decorators.cache import cache_page

from helpers import PATIENCE, never, stat, wait_for_waiters
from memlease.django import MemleaseCache

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test", TEMPLATES=[
    {"BACKEND": "django.template.backends.django.DjangoTemplates"}])
django.setup()

BACKEND = "memlease.django.MemleaseCache"
STOCK = "django.core.cache.backends.memcached.PyMemcacheCache"
SITE_WIDE = ["django.middleware.cache.UpdateCacheMiddleware",
             "django.middleware.cache.FetchFromCacheMiddleware"]


class Site:
    """A row, and a view of it that runs `meanwhile` between reading it and answering."""

    def __init__(self):
        self.row, self.renderings, self.meanwhile, self.headers = "old", 0, lambda: None, {}

    def read(self):
        row = self.row
        self.renderings += 1
        self.meanwhile()
        return row

    def write_during_the_next_read(self, invalidate):
        def write():
            self.row, self.meanwhile = "new", lambda: None
            with ThreadPoolExecutor() as another_request:
                another_request.submit(invalidate).result()

        self.meanwhile = write


def page(request):
    return HttpResponse(page.site.read(), headers=page.site.headers)


def fragment(request=None):
    template = Template("{% load cache %}{% cache 60 box %}{{ site.read }}{% endcache %}")
    return HttpResponse(template.render(Context({"site": page.site})))


urlpatterns = [path("page", lambda request: cache_page(60)(page)(request)),
               path("fragment", fragment)]


def visit(url="/page", method="get"):
    return getattr(Client(), method)(url).content.decode()


def page_key():
    return get_cache_key(RequestFactory().get("/page"))


def configured(location, backend=BACKEND, **options):
    if backend == BACKEND:
        options = {"timeout": PATIENCE, "max_wait": 600, **options}
    return override_settings(
        CACHES={"default": {"BACKEND": backend, "LOCATION": location, "OPTIONS": options}})


@pytest.fixture
def site(server):
    page.site = Site()
    gc.disable()  # So that no lease is given back by luck.
    with configured(server.address):
        yield page.site
    left = stat(server, "curr_leases")
    gc.enable()
    assert left == 0


READS = {"get_or_set": lambda: cache.get_or_set("k", page.site.read),
         "aget_or_set": lambda: asyncio.run(cache.aget_or_set("k", page.site.read)),
         "fragment": lambda: visit("/fragment"),
         "fragment outside a request": lambda: fragment().content.decode(),
         "page": visit}


@pytest.mark.parametrize("how", READS)
def test_a_herd_reads_once(site, server, how):
    site.meanwhile = lambda: wait_for_waiters(server, 5)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: READS[how](), range(6))) == ["old"] * 6
    assert READS[how]() == "old" and site.renderings == 1


@pytest.mark.parametrize("how", READS)
def test_an_overtaken_value_is_not_stored(site, how):
    READS[how]()
    keys = ["k", make_template_fragment_key("box"), page_key() or "none"]
    cache.delete_many(keys)
    site.write_during_the_next_read(lambda: cache.delete_many(keys))
    assert [READS[how]() for _ in range(3)] == ["old", "new", "new"]
    assert site.renderings == 3


@pytest.mark.parametrize("how", READS)
def test_a_failure_gives_the_lease_back(site, server, how):
    site.meanwhile = lambda: 1 / 0
    failure = pytest.raises(ZeroDivisionError, READS[how])
    assert stat(server, "curr_leases") == (how == "fragment outside a request"), failure
    site.meanwhile = lambda: None
    assert READS[how]() == "old"


@pytest.mark.parametrize("vary", [{}, {"Vary": "Accept"}])
@pytest.mark.parametrize("middleware", [[], SITE_WIDE])
@pytest.mark.parametrize("how", ["known key", "asked key", "clear", "prefix"])
def test_a_page_that_was_never_cached_is_not_stored_stale(site, vary, middleware, how):
    site.headers = vary
    with override_settings(MIDDLEWARE=middleware):
        visit()
        known = page_key()
        cache.clear()
        site.write_during_the_next_read({
            "known key": lambda: cache.delete(known),
            "asked key": lambda: page_key() and cache.delete(page_key()),
            "clear": cache.clear,
            "prefix": lambda: cache.delete_prefix("views.")}[how])
        assert [visit() for _ in range(4)] == ["old", "new", "new", "new"]
        site.meanwhile = never
        assert visit() == "new"


def test_a_page_that_outlived_its_list_is_not_served_again(site):
    visit()
    key = page_key()
    url = key.split(".")[6]
    assert cache.delete(f"views.decorators.cache.cache_header..{url}.{key.split('.', 8)[8]}")
    site.row = "new"
    assert [visit(), visit()] == ["new", "new"]


def test_requests_for_a_page_that_is_never_cached_do_not_queue(site, server):
    def first_waits_for_a_queue_and_the_rest_for_each_other():
        if site.renderings == 1:
            return wait_for_waiters(server, 3)
        together.wait(PATIENCE)

    together = Barrier(3)
    site.headers = {"Cache-Control": "private"}
    site.meanwhile = first_waits_for_a_queue_and_the_rest_for_each_other
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: visit(), range(4))) == ["old"] * 4


def test_head_is_cached_and_holds_up_no_get(site):
    assert [visit(method="head") for _ in range(2)] == ["", ""] and site.renderings == 1
    assert [visit(), visit()] == ["old", "old"] and site.renderings == 2


async def status_by_asgi(url):
    messages, sent = asyncio.Queue(), asyncio.Queue()
    messages.put_nowait({"type": "http.request"})
    await ASGIHandler()({"type": "http", "method": "GET", "path": url}, messages.get, sent.put)
    return sent.get_nowait()["status"]


def test_a_request_by_asgi_gives_its_leases_back(site, server):
    async def serve():
        return await status_by_asgi(url), stat(server, "curr_leases")

    site.meanwhile = lambda: 1 / 0
    for url in "/page", "/fragment":
        assert asyncio.run(serve()) == (500, 0)


def test_requests_by_asgi_never_block_the_one_that_holds_the_lease(site):
    async def serve():
        return await asyncio.gather(*(status_by_asgi("/page") for _ in range(8)))

    with override_settings(MIDDLEWARE=SITE_WIDE):
        assert asyncio.run(serve()) == [200] * 8
        site.meanwhile = never
        assert asyncio.run(serve()) == [200] * 8


def test_a_request_made_by_a_view_leaves_its_leases_alone(site):
    def visit_and_write():
        site.meanwhile = lambda: None
        assert visit() == "old"
        site.row = "new"
        cache.clear()

    site.meanwhile = visit_and_write
    assert [visit(), visit()] == ["old", "new"]


def test_other_readers_take_no_lease(site, server):
    assert cache.get(make_template_fragment_key("box")) is cache.get("k") is page_key() is None
    assert stat(server, "curr_leases") == 0


def test_locks_counters_and_sessions(site):
    assert cache.get("lock") is None and cache.add("lock", 1) and not cache.add("lock", 2)
    with pytest.raises(ValueError):
        cache.incr("count")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: (cache.get_or_set("count", 0), cache.incr("count")), range(200)))
    assert cache.get("count") == 200
    session = SessionStore()
    session["user"] = 7
    session.set_expiry(400 * 86400)
    session.save()
    assert SessionStore(session.session_key)["user"] == 7
    assert cache.get_or_set("k", lambda: cache.add("k", "first") and "second") == "first"


def test_a_new_session_finds_a_live_server(start):
    dead, live = start(), start()
    dead.kill()
    with configured([dead.address, live.address]):
        for _ in range(20):
            (session := SessionStore()).create()
            assert session.exists(session.session_key)


@pytest.mark.parametrize("options", [{}, {"key_prefix": b"app:", "no_delay": True}])
def test_each_back_end_reads_what_the_other_writes(start, options):
    location = ";".join(start().address for _ in range(3))
    values = {f"clé{i}": value for i, value in enumerate([1, "a", b"b", None, True, [1.5]] * 9)}
    for writer, reader in (BACKEND, STOCK), (STOCK, BACKEND):
        with configured(location, writer, **options):
            cache.clear()
            cache.set_many(values)
        with configured(location, reader, **options):
            assert cache.get_many(values) == values


def test_settings(server, tmp_path):
    (file := tmp_path / "pools.toml").write_text(f'clusters.main.servers = ["{server.address}"]')
    for location in file, str(file):
        with configured(location):
            assert caches["default"].get_or_set("k", lambda: 1) == 1
    with pytest.raises(ImproperlyConfigured, match="serde"):
        MemleaseCache(server.address, {"OPTIONS": {"serde": object()}}).get("k")
