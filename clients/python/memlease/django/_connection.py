"""The client behind the back end, and the settings that make it."""

import inspect
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from .._client import Client, Key, Location, Ttl, pool_file_of
from .._native import ConfigError, ServerError

# Options of the stock back ends that ask for what the library does anyway.
_NEEDLESS = frozenset("""
    MAX_ENTRIES CULL_FREQUENCY allow_unicode_keys binary connect_timeout dead_timeout
    default_noreply ignore_exc max_pool_size no_delay pool_idle_timeout retry_attempts
    retry_timeout socket_keepalive use_pooling""".split())
_KNOWN = {"key_prefix", *inspect.signature(Client.__init__).parameters} - {"self", "location"}


class Connection(Client):
    """A client with the methods that Django's BaseMemcachedCache calls."""

    get_multi = Client.get_many
    set_multi = Client.set_many
    delete_multi = Client.delete_many
    flush_all = Client.flush

    def add(self, key: Key, value: Any, ttl: Ttl = 0) -> bool:
        """With its server down, a lock is not taken, and a new session tries another key."""
        try:
            return super().add(key, value, ttl)
        except ServerError:
            return False

    def touch(self, key: Key, ttl: Ttl) -> bool:
        try:
            return super().touch(key, ttl)
        except ServerError:
            return False

    def disconnect_all(self) -> None:
        """Does nothing: the connections serve every request of the process."""


# Django makes a back end for each thread or task. They share these, and so share what is known of
# failed servers, and the deletes that are owed to them.
_connections: dict[str, Connection] = {}


def connect(location: Location, options: dict[str, Any]) -> Connection:
    name = repr((location, sorted(options.items())))
    if name not in _connections:
        try:
            _connections.setdefault(name, Connection(location, **_arguments(location, options)))
        except ConfigError as error:
            raise ImproperlyConfigured(f"MemleaseCache: {error}") from error
    return _connections[name]


def _arguments(location: Location, options: dict[str, Any]) -> dict[str, Any]:
    arguments = {name: value for name, value in options.items() if name not in _NEEDLESS}
    if unknown := sorted(set(arguments) - _KNOWN):
        raise ConfigError(f"unknown OPTIONS {unknown}; it takes {sorted(_KNOWN)}")
    if prefix := key_prefix_of(arguments):
        arguments.setdefault("unhashed_prefix", prefix)
    arguments.pop("key_prefix", None)
    if pool_file_of(location) is None:
        arguments.setdefault("placement", "pymemcache")  # Keys stay where PyMemcacheCache has them.
    return arguments


def key_prefix_of(options: dict[str, Any]) -> str:
    """pymemcache's `key_prefix`, which goes before Django's whole key."""
    prefix = options.get("key_prefix", "")
    return prefix.decode() if isinstance(prefix, bytes) else str(prefix)
