"""Prims with valid names, and attributes that get a time sample only where they need one.

All is written through Sdf, USD's layer interface: a stage would recompose after each edit.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treadle._extras import import_extra

Gf, Sdf, Tf, Usd, Vt = (
    import_extra(f"pxr.{module}", "usd", "Writing USD")
    for module in ("Gf", "Sdf", "Tf", "Usd", "Vt")
)


class Moment(NamedTuple):
    """The time codes of a frame and of the one before it."""

    before: float | None
    now: float


class ValueType(NamedTuple):
    name: Any
    convert: Callable[[Any], Any]


_names = Sdf.ValueTypeNames
BOOL = ValueType(_names.Bool, bool)
TOKEN = ValueType(_names.Token, str)
TOKENS = ValueType(_names.TokenArray, Vt.TokenArray)
FLOAT = ValueType(_names.Float, float)
DOUBLE = ValueType(_names.Double, float)
FLOAT3 = ValueType(_names.Float3, lambda v: Gf.Vec3f(*v))
DOUBLE3 = ValueType(_names.Double3, lambda v: Gf.Vec3d(*v))
QUATERNION = ValueType(_names.Quatf, lambda q: Gf.Quatf(q[3], q[0], q[1], q[2]))
INTS = ValueType(_names.IntArray, Vt.IntArray.FromNumpy)
FLOATS = ValueType(_names.FloatArray, Vt.FloatArray.FromNumpy)
FLOAT3S = ValueType(_names.Float3Array, Vt.Vec3fArray.FromNumpy)
POINTS = ValueType(_names.Point3fArray, Vt.Vec3fArray.FromNumpy)
COLORS = ValueType(_names.Color3fArray, Vt.Vec3fArray.FromNumpy)


class Track:
    """An attribute. Its first value is its default, and it has no samples until that changes."""

    __slots__ = ("_convert", "_layer", "_path", "_sampled", "_since", "_value")

    def __init__(self, spec: Any, kind: ValueType, value: Any, since: float) -> None:
        self._layer, self._path, self._convert = spec.layer, spec.path, kind.convert
        self._value, self._since, self._sampled = value, since, False
        spec.default = kind.convert(value)

    def set(self, value: Any, moment: Moment) -> None:
        old, (before, now) = self._value, moment
        if np.array_equal(value, old) if type(value) is np.ndarray else value == old:
            return
        if before is None or (self._since == now and not self._sampled):
            self._layer.GetAttributeAtPath(self._path).default = self._convert(value)
        else:
            if self._since < before or not self._sampled:
                # Without this sample, a viewer would spread the change over all the still frames.
                self._layer.SetTimeSample(self._path, before, self._convert(old))
            self._layer.SetTimeSample(self._path, now, self._convert(value))
            self._sampled = True
        self._value, self._since = value, now


class Prim:
    """A prim in a layer, or the layer's root."""

    __slots__ = ("_last_suffix", "spec", "tracks")

    def __init__(self, spec: Any) -> None:
        self.spec = spec
        self.tracks: dict[str, Track] = {}
        self._last_suffix: dict[str, int] = {}

    def add_child(self, name: str, type_name: str, *, abstract: bool = False) -> "Prim":
        """A new prim with a free identifier near to `name`, which it displays."""
        # ASCII only, as USD before 24.03 reads no other identifier.
        stem = re.sub(r"^(?=\d|$)", "_", re.sub(r"\W", "_", name, flags=re.ASCII))
        identifier, layer, path = stem, self.spec.layer, self.spec.path
        while layer.GetPrimAtPath(path.AppendChild(identifier)):
            self._last_suffix[stem] = self._last_suffix.get(stem, 0) + 1
            identifier = f"{stem}_{self._last_suffix[stem]}"
        specifier = Sdf.SpecifierClass if abstract else Sdf.SpecifierDef
        spec = Sdf.PrimSpec(self.spec, identifier, specifier, type_name)
        # USD's strings are UTF-8, and its files end them at a zero.
        text = name.encode(errors="backslashreplace").decode().replace("\0", "\\x00")
        spec.SetInfo("displayName", text)
        return Prim(spec)

    def fix(self, name: str, kind: ValueType, value: Any) -> None:
        """Gives a value to a uniform attribute: one that USD cannot animate."""
        spec = Sdf.AttributeSpec(self.spec, name, kind.name, Sdf.VariabilityUniform)
        spec.default = kind.convert(value)

    def set(self, name: str, kind: ValueType, value: Any, moment: Moment) -> None:
        """Gives an attribute a value from this frame on."""
        if track := self.tracks.get(name):
            track.set(value, moment)
        else:
            spec = Sdf.AttributeSpec(self.spec, name, kind.name)
            self.tracks[name] = Track(spec, kind, value, moment.now)

    def reference(self, other: "Prim") -> None:
        self.spec.referenceList.Prepend(Sdf.Reference("", other.spec.path))

    def remove(self, name: str) -> None:
        del self.tracks[name]
        self.spec.RemoveProperty(self.spec.attributes[name])

    def interpolate(self, name: str, interpolation: str) -> None:
        self.spec.attributes[name].SetInfo("interpolation", interpolation)
