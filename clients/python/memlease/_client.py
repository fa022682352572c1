import asyncio
import atexit
import functools
import os
import re
import weakref
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, ParamSpec, TypeVar, overload

from . import _native
from ._decorator import CachedFunction, decorate
from ._loading import aload, load, run_loader
from ._native import Batch, Miss, Wait
from ._waiting import await_turn, how_to_wait, wait_for_turn

Key = str | bytes
Ttl = float | timedelta | None
Location = str | os.PathLike[str] | Iterable[str]
K = TypeVar("K", bound=Key)
P = ParamSpec("P")
T = TypeVar("T")

_clients: "weakref.WeakSet[Client]" = weakref.WeakSet()


@atexit.register
def _close_clients() -> None:
    for client in list(_clients):
        client.close()


def pool_file_of(location: Location) -> bytes | None:
    """The pool file that `location` names, or None if it names servers."""
    if not isinstance(location, (str, os.PathLike)):
        return None
    path = os.fspath(location)
    is_file = path.lower().endswith(".toml") or ("/" in path and os.path.isfile(path))
    return os.fsencode(path) if is_file or isinstance(location, os.PathLike) else None


def _addresses(servers: Any) -> list[str]:
    listed = re.split("[;,]", servers) if isinstance(servers, str) else list(servers)
    if not all(isinstance(server, str) for server in listed):
        raise _native.ConfigError('write each server as a string, such as "host:11211"')
    return [server.strip().removeprefix("unix:") for server in listed if server.strip()]


def _fill_row(miss: Miss, ttl: Ttl, row: T) -> T:
    if row is None:
        miss.fill_absent(ttl)
    else:
        miss.fill(row, ttl)
    return row


class Client(_native.Client):
    """A client of a pool of servers. Make one for the process: it is safe across threads and forks.

    `location` is a list of "host:port", or the path of a pool file, whose settings the other
    arguments override. Times are in seconds. A bad key raises ValueError before a byte is sent.
    """

    def __init__(self, location: Location, *, gutter: Iterable[str] = (),
                 placement: str | None = None, unhashed_prefix: str | None = None,
                 cluster: str | None = None, timeout: float | None = None,
                 max_wait: float | None = None, username: str | None = None,
                 password: str | None = None) -> None:
        pool_file = pool_file_of(location)
        super().__init__([] if pool_file else _addresses(location), pool_file, _addresses(gutter),
                         placement, unhashed_prefix, cluster, timeout, max_wait, username, password)
        _clients.add(self)

    def __enter__(self: T) -> T:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def get_or_fill(self, key: Key, ttl: Ttl, loader: Callable[[], T]) -> T:
        """Returns the cached value. Of all who miss the key at once, one runs `loader`.

        The loader must read the database afresh. It returns None for a row that does not exist.
        """
        found: T = self._get_or_lease(key)
        if type(found) is Miss:
            found = wait_for_turn(found)
            if isinstance(found, Miss):
                found = load(found, loader, functools.partial(_fill_row, found, ttl))
        return found

    @overload
    async def aget_or_fill(self, key: Key, ttl: Ttl, loader: Callable[[], Awaitable[T]]) -> T: ...
    @overload
    async def aget_or_fill(self, key: Key, ttl: Ttl, loader: Callable[[], T]) -> T: ...

    async def aget_or_fill(self, key: Key, ttl: Ttl, loader: Callable[[], Any]) -> Any:
        """`get_or_fill` for asyncio. The loader may be a coroutine function."""
        found = await await_turn(await asyncio.to_thread(self._get_or_lease, key))
        if type(found) is not Miss:
            return found
        return await aload(found, loader, functools.partial(_fill_row, found, ttl))

    def get_or_fill_many(
        self, keys: Iterable[K], ttl: Ttl,
        loader: Callable[[list[K]], Mapping[K, T | None] | Sequence[T | None]],
    ) -> dict[K, T]:
        """`get_or_fill` for a batch. Returns the keys that have rows, with their values.

        `loader` gets the missing keys. It returns a mapping, or one value for each key in order.
        """
        batch = Batch(self, keys)
        try:
            missing = batch.next(Wait.NO)
            while missing or batch.pending:
                if missing:
                    rows = run_loader(batch.reads_primary, loader, list(missing))
                    is_mapping = isinstance(rows, Mapping)
                    values = [rows.get(key) for key in missing] if is_mapping else list(rows)
                    batch.fill(values, ttl)
                    batch.found.update(pair for pair in zip(missing, values) if pair[1] is not None)
                missing = batch.next(Wait.NO if missing else how_to_wait())
            return batch.found
        finally:
            batch.close()

    def cached(self, key: str | Callable[..., Key],
               ttl: Ttl) -> Callable[[Callable[P, T]], CachedFunction[P, T]]:
        """A decorator that calls a function, plain or async, through `get_or_fill`.

        `key` is a format string that names all of its parameters, or a function of them.
        """
        return lambda function: decorate(
            function, key, self.invalidate,
            lambda name, loader: self.get_or_fill(name, ttl, loader),
            lambda name, loader: self.aget_or_fill(name, ttl, loader))
