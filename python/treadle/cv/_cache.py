"""CV-CUDA's cache calls, which act on the current device's memory pool. All threads share it."""

from treadle import _core
from treadle._device import CPU, ordinal_of
from treadle.cv._enums import ThreadScope


def clear_cache(scope: ThreadScope = ThreadScope.GLOBAL) -> None:
    """Returns the memory that is kept for reuse, here and on the CPU, to the system."""
    for ordinal in {ordinal_of(None), CPU}:
        _core.pool_trim(ordinal)


def cache_size(scope: ThreadScope = ThreadScope.GLOBAL) -> int:
    """1 if any memory is kept for reuse, else 0. The pool keeps bytes, not separate containers."""
    return int(current_cache_size_inbytes() > 0)


def current_cache_size_inbytes() -> int:
    """The bytes that are kept for reuse."""
    _, cached, _ = _core.pool_usage(ordinal_of(None))
    return cached


def get_cache_limit_inbytes() -> int:
    """The most bytes that are kept for reuse. It starts at half the device's memory."""
    _, _, limit = _core.pool_usage(ordinal_of(None))
    return limit


def set_cache_limit_inbytes(limit: int) -> None:
    """Sets that limit. It does not restrict live arrays."""
    _core.pool_set_limit(ordinal_of(None), limit)
