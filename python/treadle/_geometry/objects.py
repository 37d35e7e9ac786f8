"""Objects that kernels find by an id."""

import weakref
from typing import Any, NoReturn

from treadle import _core
from treadle._device import Device, get_device
from treadle._gradients.tape import Tape
from treadle._values.structs import Referents, Struct

_live: weakref.WeakValueDictionary[int, "Object"] = weakref.WeakValueDictionary()


class Object:
    """`descriptor_type` is the struct that kernels see. Its `_object_kind_`, from 1 to 255, is its
    own: 1 is a mesh, 2 a box tree and 3 a hash grid."""

    def __init__(self, device: Device | str | None, descriptor_type: Any) -> None:
        self._device = get_device(device)
        self._handle = _core.Handle(self._device.ordinal, descriptor_type._object_kind_)
        self._descriptor: Struct | None = None
        self._referents: Referents = {}
        _live[self.id] = self

    @property
    def id(self) -> int:
        """What a kernel takes as a `uint64`. It is valid while this object lives."""
        return self._handle.id

    @property
    def device(self) -> Device:
        """Where its data is, and where kernels can use it."""
        return self._device

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be copied; make another from its arrays")

    def _describe(self, descriptor: Struct) -> None:
        referents: Referents = {}
        packed = descriptor._pack_(referents)
        arrays = [each for pair in referents.values() for each in pair if each is not None]
        self._handle.describe(packed, arrays)
        self._descriptor, self._referents = descriptor, referents


def _note_on_tape(id: int) -> None:
    """A launch that is being recorded may reach the object."""
    found, tape = _live.get(id), Tape._current()
    if found is None or found._descriptor is None or tape is None:
        return
    # An array may have been given its gradient since the object was made.
    if any(values.grad is not grad for values, grad in found._referents.values()):
        found._describe(found._descriptor)
    tape._objects.add(found)
    for values, grad in found._referents.values():
        if grad is not None:
            tape._note(values)


_core.set_hook("note_object", _note_on_tape)
