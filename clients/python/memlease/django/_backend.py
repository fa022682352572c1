import asyncio
import functools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.cache.backends.memcached import BaseMemcachedCache
from django.utils.functional import cached_property

from .._client import Location, pool_file_of
from .._loading import aload, load
from .._native import Miss
from .._waiting import await_turn, wait_for_turn
from . import _fragments, _pages
from ._connection import Connection, connect, key_prefix_of
from ._request import MISSING

_PLAIN_KEY = re.compile(r"[!-~]{1,250}")


class _Library:
    """What BaseMemcachedCache takes for a client's module."""

    Client = Connection


class MemleaseCache(BaseMemcachedCache):  # type: ignore[misc]
    """Django's memcached back end, with leases and a gutter. LOCATION is servers or a pool file."""

    def __init__(self, server: Location, params: dict[str, Any]) -> None:
        super().__init__(server, params, library=_Library, value_not_found_exception=())
        self._location = server if pool_file_of(server) else self._servers
        if prefix := key_prefix_of(self._options):
            own_function: Callable[..., str] = vars(self)["key_func"]
            self.key_func = lambda *parts: prefix + own_function(*parts)

    @cached_property  # type: ignore[misc]
    def _cache(self) -> Connection:
        return connect(self._location, self._options)

    def get_backend_timeout(self, timeout: Any = DEFAULT_TIMEOUT) -> int:
        """Seconds from now, however many: the library knows the protocol's rule for long ones."""
        if timeout is DEFAULT_TIMEOUT:
            timeout = self.default_timeout
        return 0 if timeout is None else int(timeout) or -1

    def validate_key(self, key: str) -> None:
        if not _PLAIN_KEY.fullmatch(key):
            super().validate_key(key)

    def _full_key(self, key: Any, version: int | None = None) -> str:
        full_key: str = self.make_key(key, version)
        self.validate_key(full_key)
        return full_key

    def get(self, key: Any, default: Any = None, version: int | None = None) -> Any:
        full_key = self._full_key(key, version)
        found = self._cache.get(full_key, MISSING)
        if found is MISSING and isinstance(key, str):
            if key.startswith(_fragments.PREFIX):
                found = _fragments.get_after_miss(self._cache, key, full_key)
            elif key.startswith(_pages.PREFIX):
                found = _pages.get_after_miss(self._cache, key, full_key, self._full_key)
        return default if found is MISSING else found

    def set(self, key: Any, value: Any, timeout: Any = DEFAULT_TIMEOUT,
            version: int | None = None) -> None:
        full_key = self._full_key(key, version)
        ttl = self.get_backend_timeout(timeout)
        if isinstance(key, str):
            if key.startswith(_fragments.PREFIX):
                if _fragments.fill(self._cache, full_key, value, ttl):
                    return
            elif key.startswith(_pages.PREFIX):
                if _pages.fill(self._cache, key, full_key, value, ttl):
                    return
        self._cache.set(full_key, value, ttl)

    def get_or_set(self, key: Any, default: Any, timeout: Any = DEFAULT_TIMEOUT,
                   version: int | None = None) -> Any:
        # A default that is already made gains nothing from a lease. It is often a counter's start,
        # which needs `add`.
        if not callable(default):
            return super().get_or_set(key, default, timeout, version)
        full_key = self._full_key(key, version)
        found = wait_for_turn(self._cache._get_or_lease(full_key))
        if type(found) is not Miss:
            return found
        return load(found, default, functools.partial(self._fill, found, full_key, timeout))

    async def aget_or_set(self, key: Any, default: Any, timeout: Any = DEFAULT_TIMEOUT,
                          version: int | None = None) -> Any:
        if not callable(default):
            return await asyncio.to_thread(self.get_or_set, key, default, timeout, version)
        full_key = self._full_key(key, version)
        found = await await_turn(await asyncio.to_thread(self._cache._get_or_lease, full_key))
        if type(found) is not Miss:
            return found
        return await aload(found, default, functools.partial(self._fill, found, full_key, timeout))

    def _fill(self, miss: Miss, full_key: str, timeout: Any, value: Any) -> Any:
        """As on the stock back end, a value that another client has stored meanwhile wins."""
        kept = miss.fill(value, self.get_backend_timeout(timeout))
        return value if kept else self._cache.get(full_key, value)

    def delete_prefix(self, prefix: str, version: int | None = None) -> None:
        """Deletes every key that starts with `prefix`. KEY_FUNCTION must leave the key last."""
        if not self._full_key(prefix + "x", version).startswith(self._full_key(prefix, version)):
            raise NotImplementedError("delete_prefix needs a KEY_FUNCTION that ends with the key")
        self._cache.delete_prefix(self._full_key(prefix, version))

    # Django's own forms of these go key by key, and its aincr() is not atomic.

    async def aincr(self, key: Any, delta: int = 1, version: int | None = None) -> Any:
        return await asyncio.to_thread(self.incr, key, delta, version)

    async def aget_many(self, keys: Iterable[Any], version: int | None = None) -> Any:
        return await asyncio.to_thread(self.get_many, keys, version)

    async def aset_many(self, data: Mapping[Any, Any], timeout: Any = DEFAULT_TIMEOUT,
                        version: int | None = None) -> Any:
        return await asyncio.to_thread(self.set_many, data, timeout, version)

    async def adelete_many(self, keys: Iterable[Any], version: int | None = None) -> None:
        await asyncio.to_thread(self.delete_many, keys, version)
