"""A memcached client with leases, a gutter, and deletes that are retried."""

from ._client import Client
from ._decorator import CachedFunction
from ._loading import reads_primary
from ._native import ConfigError, Error, ServerError

__all__ = ["CachedFunction", "Client", "ConfigError", "Error", "ServerError", "reads_primary"]
