"""The public Python names, each as it is at run time and as static tools see it."""

import ast
import importlib
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import griffe

import treadle

PACKAGE = Path(treadle.__file__).parent
UNSET = object()

_RAISE_ON_IMPORT = ("treadle.cuda.gl", "treadle.cuda.sparse")
# CV-CUDA has names such as `_3U8`.
_PUBLIC = re.compile(r"[A-Za-z]\w*|_\d\w+")

griffe.stdlib_decorators["treadle._forking.cached_property"] = {"cached", "property"}


class Name(NamedTuple):
    """`value` is UNSET for an attribute of instances, and `seen` is None if it is invisible."""

    path: str
    value: Any
    seen: Any
    owner: "Name | None" = None

    @property
    def is_member(self) -> bool:
        return self.owner is not None and isinstance(self.owner.value, type)


class _AsTypeCheckersSee(griffe.Extension):
    """Adds what griffe leaves out."""

    def on_module_members(self, *, mod: griffe.Module, **_: Any) -> None:
        """The functions of a stub that are overloads alone."""
        for name, overloads in mod.overloads.items():
            if overloads and name not in mod.members:
                mod.set_member(name, overloads[0])
                overloads[0].overloads = list(overloads)

    def on_class_members(self, *, node: Any, cls: griffe.Class, **_: Any) -> None:
        """Attributes that are assigned in a tuple, or in another method than `__init__`."""
        targets = [t for each in node.body if isinstance(each, ast.Assign) for t in each.targets]
        names = [n.id for each in targets for n in ast.walk(each) if isinstance(n, ast.Name)]
        for each in ast.walk(node):
            match each:
                case ast.Attribute(ast.Name("self"), name, ast.Store()):
                    names.append(name)
        for name in set(names) - cls.members.keys():
            cls.set_member(name, griffe.Attribute(name))


def _read_statically() -> Any:
    """Editors read a stub in place of its module, whereas griffe would merge the two."""
    with tempfile.TemporaryDirectory() as folder:
        for file in [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]:
            copy = Path(folder, file.relative_to(PACKAGE.parent)).with_suffix(".py")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())
        return griffe.load(
            "treadle",
            search_paths=[folder],
            extensions=griffe.load_extensions(_AsTypeCheckersSee),
            allow_inspection=False,
            resolve_aliases=True,
        )


def module_paths() -> list[str]:
    """Every module with no underscore in its path, among them the example programs."""
    files = (file.relative_to(PACKAGE.parent).with_suffix("") for file in PACKAGE.rglob("*.py"))
    paths = (".".join(file.parts).removesuffix(".__init__") for file in files)
    return sorted(path for path in paths if "._" not in path and path not in _RAISE_ON_IMPORT)


def is_program(path: str) -> bool:
    return path.startswith("treadle.examples.")


def ours(cls: type) -> list[type]:
    """The class and its bases, less those whose members vary with Python's or NumPy's version."""
    return [base for base in cls.__mro__ if base.__module__.partition(".")[0] == "treadle"]


def _resolved(seen: Any) -> Any:
    """Follows imports, and assignments such as `vec3 = vec3f` that have no docstring."""
    try:
        seen = seen.final_target if seen is not None and seen.is_alias else seen
    except griffe.AliasResolutionError:
        return None
    source = getattr(seen, "value", None)
    if isinstance(source, griffe.ExprName) and seen.labels != {"instance-attribute"}:
        target = _resolved(seen.parent.members.get(source.name))
        return seen if target is None or seen.docstring else target
    return seen


def static_classes(seen: Any) -> list[Any]:
    """A class and its bases, as static tools see them."""
    return [seen, *seen.mro()] if seen is not None and seen.is_class else []


def _members(owner: Name, package: Any) -> Iterator[Name]:
    values: dict[str, Any] = {}
    seen: dict[str, Any] = {}
    for base in reversed(ours(owner.value)):
        values |= vars(base)
    values |= getattr(owner.value, "__members__", {})
    for metaclass in ours(type(owner.value)):
        values = dict(vars(metaclass)) | values
        seen |= package[metaclass.__module__.partition(".")[2]][metaclass.__name__].members
    for static in reversed(static_classes(owner.seen)):
        seen |= {key: new for key, new in static.members.items() if new.lineno or key not in seen}
    for name in sorted(filter(_PUBLIC.fullmatch, values.keys() | seen.keys())):
        path = f"{owner.path}.{name}"
        yield Name(path, values.get(name, UNSET), _resolved(seen.get(name)), owner)


def _contents(module: Name, package: Any) -> Iterator[Name]:
    yield module
    for key in sorted(module.value.__all__):
        value, seen = getattr(module.value, key), _resolved(module.seen.members.get(key))
        name = Name(f"{module.path}.{key}", value, seen, module)
        if isinstance(value, ModuleType):
            if value.__name__ != name.path:  # else it has a turn of its own
                yield from _contents(name, package)
            continue
        yield name
        if isinstance(value, type):
            yield from _members(name, package)


def public_names() -> Iterator[Name]:
    """Each public module, the names in its `__all__`, and the members of those that are classes."""
    package = _read_statically()
    for path in module_paths():
        if not is_program(path):
            seen = package[path.partition(".")[2]] if "." in path else package
            yield from _contents(Name(path, importlib.import_module(path), seen), package)
