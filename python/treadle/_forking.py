"""Keeps a forked child from inheriting a lock of Python's that another thread holds."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

# In seconds. An import never ends if it waits for a module that the forking thread is importing.
_PATIENCE = 60

_changed = threading.Condition()
_importers: list[int] = []


@contextlib.contextmanager
def late_import() -> Iterator[None]:
    """Encloses an import at first use. A fork waits for it, as the child could never finish it."""
    with _changed:
        _importers.append(threading.get_ident())
    try:
        yield
    finally:
        with _changed:
            _importers.remove(threading.get_ident())
            _changed.notify_all()


def _wait_for_imports() -> None:
    _changed.acquire()
    _changed.wait_for(lambda: set(_importers) <= {threading.get_ident()}, _PATIENCE)


os.register_at_fork(
    before=_wait_for_imports, after_in_parent=_changed.release, after_in_child=_changed.release
)

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Lacks the lock that all instances share in Python 3.11. The first result is kept."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))
