import functools
import inspect
import re
import string
from collections.abc import Awaitable, Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class CachedFunction(Protocol[P, T_co]):
    """What `Client.cached` makes of a function. Each method takes that function's arguments."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T_co: ...
    def key(self, *args: P.args, **kwargs: P.kwargs) -> str | bytes: ...
    def invalidate(self, *args: P.args, **kwargs: P.kwargs) -> bool: ...


def _key_function(function: Callable[..., Any], template: str) -> Callable[..., str]:
    signature = inspect.signature(function)
    fields = (field for _, field, _, _ in string.Formatter().parse(template) if field is not None)
    named = {re.split(r"[.\[]", field)[0] for field in fields}
    if named != set(signature.parameters):
        # Calls that differ in an unnamed argument would get each other's results.
        raise ValueError(f"the key {template!r} must name exactly the parameters "
                         f"{list(signature.parameters)}; to leave one out, pass a function")

    def key(*args: Any, **kwargs: Any) -> str:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return template.format_map(bound.arguments)

    return key


def decorate(function: Callable[P, T], key: str | Callable[..., str | bytes],
             invalidate: Callable[[str | bytes], bool],
             get_or_fill: Callable[[str | bytes, Callable[[], Any]], Any],
             aget_or_fill: Callable[[str | bytes, Callable[[], Any]], Awaitable[Any]],
             ) -> CachedFunction[P, T]:
    key_of = _key_function(function, key) if isinstance(key, str) else key

    def call(*args: Any, **kwargs: Any) -> Any:
        return get_or_fill(key_of(*args, **kwargs), lambda: function(*args, **kwargs))

    async def acall(*args: Any, **kwargs: Any) -> Any:
        return await aget_or_fill(key_of(*args, **kwargs), lambda: function(*args, **kwargs))

    wrapper: Any = functools.wraps(function)(
        acall if inspect.iscoroutinefunction(function) else call)
    wrapper.key = key_of
    wrapper.invalidate = lambda *args, **kwargs: invalidate(key_of(*args, **kwargs))
    return cast("CachedFunction[P, T]", wrapper)
