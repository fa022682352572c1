"""Django's memcached back ends, without a project around them."""

from django.core.cache.backends.memcached import PyLibMCCache, PyMemcacheCache

BACK_ENDS = {
    "pymemcache": (PyMemcacheCache, {}),
    "pylibmc": (PyLibMCCache, {}),
    "pylibmc-binary": (PyLibMCCache, {"binary": True}),
}


def open_cache(back_end, daemon):
    kind, options = BACK_ENDS[back_end]
    return kind(daemon.address, {"OPTIONS": options})
