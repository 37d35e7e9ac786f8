"""Lists the public names that static tools cannot see, or see no description of."""

import enum
import inspect
import re
from collections.abc import Iterable, Iterator

from .names import Name, public_names, static_classes

# The docstring of a key says that it has the attributes of its value.
_MIRRORS = {"treadle.sim.ModelBuilder": "treadle.sim.Model"}


def _is_described_by(name: Name, owner: Name) -> bool:
    """A class explains its constants, and the attributes that its docstring or a base's names."""
    key = name.path.rpartition(".")[2]
    if not name.is_member or not name.seen.is_attribute:
        return False
    if key.isupper() or isinstance(name.value, enum.Enum):
        return True
    texts = (base.docstring.value for base in static_classes(owner.seen) if base.docstring)
    return not isinstance(name.value, property) and key in re.findall(r"\w+", " ".join(texts))


def problems(names: Iterable[Name]) -> Iterator[str]:
    by_path = {name.path: name for name in names}
    for name in by_path.values():
        owners = [name.owner] if name.owner else []
        owners += [by_path[_MIRRORS[each.path]] for each in owners if each.path in _MIRRORS]
        if name.seen is None:
            yield f"{name.path}: static tools cannot see it"
        elif not name.seen.docstring and not any(_is_described_by(name, each) for each in owners):
            yield f"{name.path}: static tools see no docstring"
        elif inspect.isroutine(name.value) and not name.value.__doc__:
            yield f"{name.path}: it has no docstring at run time"


if __name__ == "__main__":
    for problem in problems(public_names()):
        print(problem)
