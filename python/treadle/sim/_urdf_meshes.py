"""Finds and loads the mesh files that a URDF file names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from treadle._extras import import_extra
from treadle.sim._mesh import Mesh
from treadle.sim._urdf_xml import Node

MOST_BYTES = 256 * 2**20

_FORMATS = ("stl", "obj", "dae", "ply", "off", "glb")
_URL = re.compile(r"(\w{2,})://(.*)", re.S)


class MeshFiles:
    """Loads each file once. One that cannot be loaded gets one warning."""

    def __init__(self, urdf: Path) -> None:
        self._folder = urdf.absolute().parent
        self._by_name: dict[str, Mesh | None] = {}
        self._by_path: dict[Path, Mesh] = {}
        self._lacks: set[str] = set()

    def get(self, node: Node) -> Mesh | None:
        name = node.text("filename")
        if name not in self._by_name:
            self._by_name[name] = None
            try:
                path = self._find(name.replace("\\", "/"))
                if path not in self._by_path:
                    self._by_path[path] = _load(path)
                self._by_name[name] = self._by_path[path]
            except ImportError as error:
                if str(error) not in self._lacks:
                    self._lacks.add(str(error))
                    node.warn(f"{name} and others like it are left out: {error}")
            except Exception as error:  # A loader may raise anything for a damaged file.
                node.warn(f"{name} is left out: {error}")
        return self._by_name[name]

    def _find(self, name: str) -> Path:
        for path in self._places(name):
            if path.is_file():
                return path.resolve()
        raise FileNotFoundError("there is no such file")

    def _places(self, name: str) -> Iterator[Path]:
        url = _URL.fullmatch(name)
        if url is None:
            yield self._folder / name
        elif url[1] == "file":
            path = re.sub(r"\Alocalhost(?=/)", "", url[2])
            yield from (self._folder / path, self._folder / unquote(path))
        elif url[1] in ("package", "model"):
            package, _, rest = url[2].lstrip("/").partition("/")
            folder = self._folder.resolve()
            above = [folder, *folder.parents]
            listed = map(Path, filter(None, os.getenv("ROS_PACKAGE_PATH", "").split(os.pathsep)))
            for root in (*above, *listed):
                yield root / package / rest
                if root.name == package:
                    yield root / rest
            # The folder of a package that was downloaded often has another name.
            yield from (root / rest for root in above[:3] if _may_be(root, package))
        else:
            raise ValueError("nothing is fetched from a URL; save the file beside the URDF")


def _may_be(folder: Path, package: str) -> bool:
    manifest = folder / "package.xml"
    return not manifest.is_file() or f"<name>{package}</name>".encode() in manifest.read_bytes()


def _load(path: Path) -> Mesh:
    kind = path.suffix[1:].lower()
    if kind not in _FORMATS:
        raise ValueError(f"a mesh file must be one of {', '.join(_FORMATS)}")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"a mesh file may have at most {MOST_BYTES >> 20} MiB")
    trimesh = import_extra("trimesh", "meshes", "loading a mesh")
    if kind == "dae":
        import_extra("collada", "meshes", "loading a COLLADA mesh")
    scene = trimesh.load_scene(path, file_type=kind, process=False, skip_materials=True)
    vertices: list[Any] = []
    faces: list[Any] = []
    count = 0
    for name in scene.graph.nodes_geometry:
        matrix, key = scene.graph[name]
        part = scene.geometry[key]
        if isinstance(part, trimesh.Trimesh) and len(part.faces):
            metres = trimesh.units.unit_conversion(part.units, "meters") if part.units else 1.0
            vertices.append(trimesh.transform_points(part.vertices, matrix) * metres)
            is_mirrored = np.linalg.det(matrix) < 0
            faces.append(count + (part.faces[:, ::-1] if is_mirrored else part.faces))
            count += len(part.vertices)
    if not faces:
        raise ValueError("it is damaged, or has no triangles")
    return Mesh(np.concatenate(vertices), np.concatenate(faces))
