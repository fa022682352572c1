"""Leases for the {% cache %} tag, which calls `get`, renders, and calls `set`."""

from typing import Any

from .._client import Client
from ._request import MISSING, Leases, callers_locals, current, current_if_any

PREFIX = "template.cache."


def get_after_miss(client: Client, key: str, full_key: str) -> Any:
    tag = callers_locals("django.templatetags.cache", "render")
    if tag is None or tag.get("cache_key") != key:
        return MISSING
    held = current().fragments
    if client not in held:
        held[client] = Leases(client)
    return held[client].keep(held[client].read(full_key, may_go_unfilled=False))


def fill(client: Client, full_key: str, value: Any, ttl: int) -> bool:
    """Returns whether this `set` was a fill, and is dealt with."""
    request = current_if_any()
    leases = request.fragments.get(client) if request else None
    miss = leases.take(full_key) if leases else None
    if miss is not None:
        miss.fill(value, ttl)
    return miss is not None
