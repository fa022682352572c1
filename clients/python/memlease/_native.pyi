import enum
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, Generic, TypeVar

_Key = str | bytes
_Ttl = float | timedelta | None
_K = TypeVar("_K", bound=_Key)


class Error(Exception):
    """The base of this package's own exceptions."""


class ConfigError(Error):
    """The servers, the options or the pool file cannot be used."""


class ServerError(Error):
    """A call that depends on the old value could not be carried out."""


class Client:
    def __init__(self, servers: list[str], pool_file: bytes | None, gutter: list[str],
                 placement: str | None, unhashed_prefix: str | None, cluster: str | None,
                 timeout: float | None, max_wait: float | None, username: str | None,
                 password: str | None, /) -> None: ...

    def get(self, key: _Key, default: Any = None) -> Any:
        """Returns the value, or `default` on a miss. It takes no lease."""

    def get_many(self, keys: Iterable[_K]) -> dict[_K, Any]:
        """Returns the keys that were found, with their values."""

    def set(self, key: _Key, value: Any, ttl: _Ttl = 0) -> bool:
        """Returns whether the value was stored. No lease guards it."""

    def set_many(self, values: Mapping[_K, Any], ttl: _Ttl = 0) -> list[_K]:
        """Returns the keys that were not stored."""

    def invalidate(self, key: _Key) -> bool:
        """Deletes the key and voids its lease. Call it after the commit.

        Returns whether every server has had the delete. If not, it is retried.
        """

    def invalidate_many(self, keys: Iterable[_Key]) -> bool: ...

    def delete(self, key: _Key) -> bool:
        """The same as `invalidate`, but returns whether the key was there."""

    def delete_many(self, keys: Iterable[_Key]) -> int:
        """Returns how many of the keys were there."""

    def delete_prefix(self, prefix: _Key) -> bool:
        """Deletes every key that starts so. Returns whether every server has done that."""

    def flush(self) -> bool:
        """Deletes every key. Returns whether every server has done that."""

    def add(self, key: _Key, value: Any, ttl: _Ttl = 0) -> bool:
        """Stores the value if the key has none. Raises ServerError if its server is down."""

    def replace(self, key: _Key, value: Any, ttl: _Ttl = 0) -> bool:
        """Stores the value if the key has one. Raises ServerError if its server is down."""

    def gets(self, key: _Key) -> tuple[Any, int | None]:
        """Returns the value and a token for `cas`, or (None, None). Raises as `add` does."""

    def cas(self, key: _Key, value: Any, token: int, ttl: _Ttl = 0) -> bool:
        """Stores the value if the key is unchanged since `gets`. Raises as `add` does."""

    def incr(self, key: _Key, delta: int = 1) -> int | None:
        """Returns the new number, or None on a miss.

        Raises ServerError if the server is down, or if the value is not a counter.
        """

    def decr(self, key: _Key, delta: int = 1) -> int | None:
        """The same as `incr`, downwards. It stops at 0."""

    def touch(self, key: _Key, ttl: _Ttl) -> bool:
        """Gives the key a new ttl, and returns whether it was there. Raises as `add` does."""

    def close(self) -> None:
        """Makes a last try at undelivered deletes, and disconnects. The client stays usable."""

    def _get_or_lease(self, key: _Key, may_go_unfilled: bool = False) -> Any:
        """Returns the value, or else a Miss. It never waits for another client."""


# What follows mirrors include/memlease/lease.hpp and fetch.hpp, and is private to the package.

class Wait(enum.Enum):
    YES: int
    NO: int
    NEVER: int


class Miss:
    @property
    def pending(self) -> bool: ...
    @property
    def may_fill(self) -> bool: ...
    @property
    def reads_primary(self) -> bool: ...

    def resume(self, wait: Wait, /) -> Any:
        """Returns the value, or else this miss."""

    def fill(self, value: Any, ttl: _Ttl, /) -> bool: ...
    def fill_absent(self, ttl: _Ttl, /) -> bool: ...
    def give_back(self) -> None: ...


class Batch(Generic[_K]):
    def __init__(self, client: Client, keys: Iterable[_K], /) -> None: ...
    @property
    def found(self) -> dict[_K, Any]: ...
    @property
    def pending(self) -> bool: ...
    @property
    def reads_primary(self) -> bool: ...
    def next(self, wait: Wait, /) -> list[_K]: ...
    def fill(self, values: list[Any], ttl: _Ttl, /) -> None: ...
    def close(self) -> None: ...


class LeaseScope:
    def __init__(self, client: Client, /) -> None: ...
    def __bool__(self) -> bool: ...
    def holds(self, key: _Key, /) -> bool: ...
    def keep(self, miss: Miss, /) -> None: ...
    def take(self, key: _Key, /) -> Miss | None: ...
    def end(self) -> None: ...
