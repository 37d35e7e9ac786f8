"""Writes a scene's frames to a USD layer, and the layer to a file."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from treadle._files import replacing
from treadle.render import _usd_layer as usd
from treadle.render._scene import WORLD, Item, Key, Mesh, Scene
from treadle.render._usd_items import POSE_OPERATIONS, ItemPrim, add_geometry, write_pose
from treadle.render._usd_layer import Moment, Prim, Sdf, Tf, Usd

# A time that is a sum of steps misses its frame by a little: this much of a frame is forgiven.
_FRAME_TOLERANCE = 1e-3
_START = Moment(None, 0.0)


class Writer:
    """Keeps a prim for each body and item, under one root prim."""

    def __init__(self, scene: Scene, stage: Any = None) -> None:
        """Writes to the root layer of `stage`, or to a new layer in memory."""
        if stage is not None and not isinstance(stage, Usd.Stage):
            raise TypeError(f"stage must be a path or a Usd.Stage, got {type(stage).__name__}")
        self._stage = stage
        self._layer = Sdf.Layer.CreateAnonymous() if stage is None else stage.GetRootLayer()
        self._moment: Moment | None = None
        self._items: dict[Key, ItemPrim] = {}
        self._bodies: list[Prim] = []
        self._body_poses = np.empty((0, 7))
        self._shared: dict[Mesh, Prim] = {}
        self._library: Prim | None = None

        top = Prim(self._layer.pseudoRoot)
        self._root = top.add_child("root", "Xform")
        self._root.fix("xformOpOrder", usd.TOKENS, ["xformOp:scale"])
        self._root.set("xformOp:scale", usd.FLOAT3, [scene.scaling] * 3, _START)
        top.spec.SetInfo("upAxis", scene.up_axis)
        if not top.spec.HasInfo("metersPerUnit"):
            top.spec.SetInfo("metersPerUnit", 1.0)
        self._layer.defaultPrim = self._layer.defaultPrim or self._root.spec.name
        self._layer.timeCodesPerSecond = self._layer.framesPerSecond = scene.fps
        if stage is None:
            self._layer.startTimeCode = self._layer.endTimeCode = 0.0
            _add_lights(top, scene.up_axis)

    @property
    def stage(self) -> Any:
        if self._stage is None:
            self._stage = Usd.Stage.Open(self._layer)
        return self._stage

    def write_frame(self, time: float, scene: Scene) -> None:
        moment = self._advance(time * scene.fps)
        with Sdf.ChangeBlock():
            self._write_bodies(scene, moment)
            # Copies of an environment repeat its shapes, and a reference costs far less to write.
            uses = Counter(scene.redrawn.values() if moment.before is None else ())
            originals = {item: self._add_original(item) for item in uses if uses[item] > 1}
            for key, item in scene.redrawn.items():
                if key in self._items:
                    self._items[key].write(item, moment)
                else:
                    bases = originals.get(item), self._shared_mesh(item)
                    self._items[key] = ItemPrim(self._parent(key), key.name, item, moment, *bases)

    def save_stage(self) -> None:
        if not self._layer.anonymous:
            with _writing(self._layer.realPath):
                self._layer.Save()

    def export(self, path: Path) -> None:
        with _writing(path), replacing(path) as draft:
            if draft.suffix == ".usdz":
                self._export_package(draft)
            else:
                self._layer.Export(str(draft))
        # While the old file is open anywhere in this process, USD gives that to all who open it.
        if stale := Sdf.Layer.Find(str(path)):
            stale.Reload(force=True)

    def _export_package(self, path: Path) -> None:
        with tempfile.TemporaryDirectory(prefix=".treadle-", dir=path.parent) as folder:
            layer_file = Path(folder, "scene.usdc")
            self._layer.Export(str(layer_file))
            with Sdf.ZipFileWriter.CreateNew(str(path)) as package:
                package.AddFile(str(layer_file), layer_file.name)

    def _advance(self, code: float) -> Moment:
        if abs(code - round(code)) < _FRAME_TOLERANCE:
            code = float(round(code))
        if self._moment is None:
            self._moment = Moment(None, code)
            self._layer.startTimeCode = code
        elif code > self._moment.now:
            self._moment = Moment(self._moment.now, code)
        self._layer.endTimeCode = code
        return self._moment

    def _write_bodies(self, scene: Scene, moment: Moment) -> None:
        known, poses = len(self._bodies), scene.body_poses[: len(scene.body_names)].copy()
        for name in scene.body_names[known:]:
            self._bodies.append(self._root.add_child(name, "Xform"))
            self._bodies[-1].fix("xformOpOrder", usd.TOKENS, POSE_OPERATIONS)
        moved = np.ones(len(poses), bool)
        moved[:known] = (poses[:known] != self._body_poses).any(axis=1)
        for body, pose in zip(np.flatnonzero(moved).tolist(), poses[moved].tolist(), strict=True):
            write_pose(self._bodies[body], pose, moment)
        self._body_poses = poses

    def _parent(self, key: Key) -> Prim:
        if key.role == "template":
            return self._templates()
        return self._root if key.body == WORLD else self._bodies[key.body]

    def _templates(self) -> Prim:
        if self._library is None:
            self._library = self._root.add_child("_templates", "Scope", abstract=True)
        return self._library

    def _add_original(self, item: Item) -> ItemPrim:
        return ItemPrim(self._templates(), "shape", item, _START, mesh=self._shared_mesh(item))

    def _shared_mesh(self, item: Item) -> Prim | None:
        mesh = item.geometry
        if not (isinstance(mesh, Mesh) and mesh.shared):
            return None
        if mesh not in self._shared:
            self._shared[mesh] = add_geometry(self._templates(), "mesh", mesh, _START)
        return self._shared[mesh]


@contextmanager
def _writing(path: Path | str) -> Iterator[None]:
    try:
        yield
    except Tf.ErrorException as error:
        raise OSError(f"cannot write '{path}': {error.args[0].commentary}") from None


def _add_lights(top: Prim, up_axis: str) -> None:
    """Path tracers show nothing without a light. These stay behind when the file is referenced."""
    lights = top.add_child("lights", "Scope")
    lights.add_child("sky", "DomeLight").set("inputs:intensity", usd.FLOAT, 0.6, _START)
    sun = lights.add_child("sun", "DistantLight")
    sun.set("inputs:intensity", usd.FLOAT, 2.0, _START)
    sun.set("inputs:normalize", usd.BOOL, True, _START)
    sun.fix("xformOpOrder", usd.TOKENS, ["xformOp:rotateXYZ"])
    slant = {"X": (20, 55, 0), "Y": (-55, 30, 0), "Z": (35, 0, 30)}[up_axis]
    sun.set("xformOp:rotateXYZ", usd.FLOAT3, slant, _START)
