"""Leases for `cache_page` and the cache middleware.

Django keeps two items for a URL: the list of headers that its page varies on, and the page, under a
key made from that list. A page is stored only under a lease that was taken before its view ran.
With no list the page's key is not yet known, so the lease is taken on the key that it has if it
varies on nothing. A page that does vary is stored by the next request, which finds the list.
"""

import re
from collections.abc import Callable
from typing import Any

from django.utils.cache import get_cache_key

from .._client import Client
from .._native import Miss, ServerError
from ._request import MISSING, Leases, callers_locals, current, current_if_any

PREFIX = "views.decorators.cache.cache_"
_LIST_PREFIX = PREFIX + "header."
_LIST_URL = re.compile(r".*\.([0-9a-f]{32})")
_PAGE_URL = re.compile(r".*\.([0-9a-f]{32})\.[0-9a-f]{32}")
_MOST_TRIES = 8


class _NoHeaders:
    """Stands in for the cache, to have Django name the page of a URL that varies on nothing."""

    def get(self, key: str) -> list[str]:
        return []


class _Rendering(Leases):
    """One request's attempt to cache one URL."""

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._last_page: str | None = None
        self._list_was_deleted = False

    def get_list(self, full_key: str, name_plain_page: Callable[[], str]) -> Any:
        found = self.read(full_key, may_go_unfilled=True)
        may_fill = type(found) is Miss and found.may_fill
        found = self.keep(found)
        if may_fill:
            # A page that has outlived its list may have missed a delete, since whoever asks
            # get_cache_key() for its name is told that there is none.
            page = name_plain_page()
            for _ in range(_MOST_TRIES):
                if self.keep(self.read(page, may_go_unfilled=True)) is MISSING:
                    break
                self._client.delete(page)
        return found

    def get_page(self, full_key: str) -> Any:
        # HEAD looks for the page of GET and then for its own, and fills only its own.
        if self._last_page not in (None, full_key) and (unused := self.take(str(self._last_page))):
            unused.give_back()
        self._last_page = full_key
        return self.keep(self.read(full_key, may_go_unfilled=True))

    def set_list(self, full_key: str, headers: Any, ttl: int) -> None:
        if miss := self.take(full_key):
            self._list_was_deleted = not miss.fill(headers, ttl)
            return
        try:
            self._list_was_deleted = not self._client.replace(full_key, headers, ttl)
        except ServerError:
            self._client.set(full_key, headers, ttl)  # In the gutter.

    def set_page(self, full_key: str, response: Any, ttl: int) -> None:
        if miss := self.take(full_key):
            if self._list_was_deleted:
                self._client.delete(full_key)  # The fill then only answers those who wait.
            miss.fill(response, ttl)


def _url_of(key: str) -> str:
    """The digest of the URL, which both keys hold."""
    match = (_LIST_URL if key.startswith(_LIST_PREFIX) else _PAGE_URL).match(key)
    return match[1] if match else key


def _rendering_for(client: Client, key: str, request: Any) -> _Rendering:
    name = (client, _url_of(key))
    own: dict[tuple[Client, str], _Rendering] = vars(request).setdefault("_memlease_pages", {})
    if name not in own:
        own[name] = _Rendering(client)
    pages = current().pages
    if pages.get(name, own[name]) is not own[name]:
        pages[name].end()  # It is left from an earlier call of the view, outside any request.
    pages[name] = own[name]
    return own[name]


def get_after_miss(client: Client, key: str, full_key: str, make_key: Callable[[str], str]) -> Any:
    is_list = key.startswith(_LIST_PREFIX)
    fetch = callers_locals("django.middleware.cache", "process_request")
    if fetch is None:
        if is_list:
            # A writer wants the page's key, and will delete nothing. A first rendering may be under
            # way with the old data, and this keeps it from being stored.
            client.delete(full_key)
        return MISSING
    request, key_prefix = fetch["request"], fetch["self"].key_prefix
    rendering = _rendering_for(client, key, request)
    if not is_list:
        return rendering.get_page(full_key)
    return rendering.get_list(full_key, lambda: make_key(
        get_cache_key(request, key_prefix, request.method, cache=_NoHeaders())))


def fill(client: Client, key: str, full_key: str, value: Any, ttl: int) -> bool:
    """Returns whether this `set` ended a rendering, and is dealt with."""
    request = current_if_any()
    rendering = request.pages.get((client, _url_of(key))) if request else None
    if rendering is None:
        return False
    store = rendering.set_list if key.startswith(_LIST_PREFIX) else rendering.set_page
    store(full_key, value, ttl)
    return True
