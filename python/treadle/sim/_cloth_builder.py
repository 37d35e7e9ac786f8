"""The builder's calls that add triangles, bending edges and whole cloths."""

from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from treadle._values import int32
from treadle._values.named import vec3
from treadle.sim._builder_lists import WHOLE, read_list
from treadle.sim._cloth_shape import hinges_of, rest_hinges, rest_triangles
from treadle.sim._particle_builder import (
    ParticleBuilder,
    as_counts,
    as_lengths,
    lattice,
    particles,
    placed,
)
from treadle.sim._particle_lists import Arrays
from treadle.sim._poses import as_number

_TRIANGLE = ("tri_ke", "tri_ka", "tri_kd", "tri_drag", "tri_lift")


class ClothOptions(TypedDict, total=False):
    """The keywords that every cloth takes."""

    tri_ke: float | None
    tri_ka: float | None
    tri_kd: float | None
    tri_drag: float | None
    tri_lift: float | None
    edge_ke: float | None
    edge_kd: float | None
    add_springs: bool
    spring_ke: float | None
    spring_kd: float | None
    particle_radius: float | None


class ClothBuilder(ParticleBuilder):
    """Adds cloth.

    Attributes:
        default_tri_ke, default_tri_ka, default_tri_kd, default_tri_drag, default_tri_lift: The
            coefficients of a triangle that is given none.
        default_edge_ke, default_edge_kd, default_spring_ke, default_spring_kd: The same for edges
            and springs.
    """

    default_tri_ke = 100.0
    default_tri_ka = 100.0
    default_tri_kd = 10.0
    default_tri_drag = 0.0
    default_tri_lift = 0.0
    default_edge_ke = 100.0
    default_edge_kd = 0.0
    default_spring_ke = 100.0
    default_spring_kd = 0.0

    def add_triangle(
        self,
        i: int,
        j: int,
        k: int,
        tri_ke: float | None = None,
        tri_ka: float | None = None,
        tri_kd: float | None = None,
        tri_drag: float | None = None,
        tri_lift: float | None = None,
    ) -> float:
        """Adds an elastic triangle, at rest in its present shape, and returns its area.

        One with no area is kept, and exerts no force.

        Args:
            i, j, k: The particles at its corners.
            tri_ke: The modulus against shear, in N/m.
            tri_ka: The modulus against a change of area.
            tri_kd: The viscosity, in N s/m.
            tri_drag, tri_lift: The pressure of the air for each unit of squared speed.
        """
        corners = [self._particle_index(*each) for each in ((i, "i"), (j, "j"), (k, "k"))]
        material = self._coefficients(
            tri_ke=tri_ke, tri_ka=tri_ka, tri_kd=tri_kd, tri_drag=tri_drag, tri_lift=tri_lift
        )
        points = np.array([[self._position(corner) for corner in corners]])
        self._extend_by_arrays(_triangles(np.array([corners]), points, material))
        return self.tri_areas[-1]

    def add_edge(
        self,
        i: int,
        j: int,
        k: int,
        l: int,  # noqa: E741
        rest: float | None = None,
        edge_ke: float | None = None,
        edge_kd: float | None = None,
    ) -> int:
        """Resists bending between the triangles (i, k, l) and (j, l, k). Returns the edge's index.

        Args:
            i, j: The tips. If either is -1, the edge is on a boundary and exerts no force.
            k, l: The ends of the shared edge.
            rest: The angle at rest: 0 is flat, and it grows as i moves along
                `cross(l - k, i - k)`. By default, the present one.
            edge_ke: The torque for each radian and each unit of the edge's length.
            edge_kd: The same for the angle's rate.
        """
        tips = [self._particle_index(i, "i", -1), self._particle_index(j, "j", -1)]
        ends = [self._particle_index(k, "k"), self._particle_index(l, "l")]
        bending = self._coefficients(edge_ke=edge_ke, edge_kd=edge_kd)
        points = np.array([[self._position(corner) for corner in tips + ends]])
        edge = _edges(np.array([tips + ends]), points, bending)
        if rest is not None:
            edge["edge_rest_angle"][:] = as_number(rest, "rest")
        self._extend_by_arrays(edge)
        return self.edge_count - 1

    def add_cloth_grid(
        self,
        pos: Any,
        rot: Any,
        vel: Any,
        dim_x: int,
        dim_y: int,
        cell_x: float,
        cell_y: float,
        mass: float,
        reverse_winding: bool = False,
        fix_left: bool = False,
        fix_right: bool = False,
        fix_top: bool = False,
        fix_bottom: bool = False,
        **options: Unpack[ClothOptions],
    ) -> None:
        """Adds a rectangle of cloth in the XY plane, with x changing fastest among its particles.

        Args:
            pos: The position of the first corner.
            rot: Turns the cloth about `pos`.
            vel: Its velocity, in world axes.
            dim_x, dim_y: The number of cells along each side, which has one particle more.
            cell_x, cell_y: The size of a cell.
            mass: That of each particle.
            reverse_winding: Whether the triangles face -Z instead of +Z.
            fix_left, fix_right: Whether to pin the particles of least and of greatest x.
            fix_top, fix_bottom: The same for the greatest and the least y.
            **options: The `tri_` keywords of `add_triangle`; `edge_ke` and `edge_kd`;
                `particle_radius`; and `add_springs`, for a spring with `spring_ke` and `spring_kd`
                along each edge and another across it.
        """
        columns, rows = as_counts(1, dim_x=dim_x, dim_y=dim_y)
        cell = as_lengths(cell_x=cell_x, cell_y=cell_y)
        places = lattice([columns + 1, rows + 1, 1])
        x, y, _ = places.T
        masses = np.full(len(places), as_number(mass, "mass", 0))
        sides = (x == 0, x == columns, y == rows, y == 0)
        for is_fixed, side in zip((fix_left, fix_right, fix_top, fix_bottom), sides, strict=True):
            if is_fixed:
                masses[side] = 0
        firsts = np.flatnonzero((x < columns) & (y < rows))
        above = columns + 1
        faces = (firsts[:, None] + (0, 1, above, 1, above + 1, above)).reshape(-1, 3)
        points = placed(places * (*cell, 0), pos, rot)
        self._add_cloth(points, vel, masses, faces[:, ::-1] if reverse_winding else faces, options)

    def add_cloth_mesh(
        self,
        pos: Any,
        rot: Any,
        scale: float,
        vel: Any,
        vertices: Any,
        indices: Any,
        density: float,
        **options: Unpack[ClothOptions],
    ) -> None:
        """Adds cloth that is at rest in the shape of a mesh. The rest is as `add_cloth_grid`.

        Args:
            scale: Multiplies the vertices, before `rot` turns them and `pos` moves them.
            vertices: The points, each of which becomes a particle.
            indices: Three for each triangle, flat or in rows.
            density: The mass of a unit of area. Each corner gets a third of a triangle's, so a
                vertex that touches no area is pinned.
        """
        local = read_list("vertices", vertices, vec3).astype(np.float64)
        points = placed(local * as_number(scale, "scale"), pos, rot)
        flat = read_list("indices", np.ravel(indices), int32, WHOLE)
        if len(flat) % 3:
            raise ValueError(f"indices must have three entries for each triangle, got {len(flat)}")
        if len(broken := np.flatnonzero((flat < 0) | (flat >= len(points)))):
            raise ValueError(
                f"indices[{broken[0]}] must be one of the {len(points)} vertices, "
                f"got {flat[broken[0]]}"
            )
        faces = flat.reshape(-1, 3).astype(np.int64)
        thirds = rest_triangles(points[faces])[1] * as_number(density, "density", 0) / 3
        masses = np.bincount(flat, np.repeat(thirds, 3), len(points))
        self._add_cloth(points, vel, masses, faces, options)

    def _add_cloth(
        self,
        points: NDArray[Any],
        vel: Any,
        masses: NDArray[Any],
        faces: NDArray[Any],
        options: ClothOptions,
    ) -> None:
        if unknown := options.keys() - ClothOptions.__optional_keys__:
            raise TypeError(f"a cloth has no keyword {min(unknown)!r}")

        def coefficients(*names: str) -> list[float]:
            return self._coefficients(**{name: options.get(name) for name in names})

        first = self.particle_count
        arrays = particles(points, vel, masses, coefficients("particle_radius"))
        arrays |= _triangles(faces + first, points[faces], coefficients(*_TRIANGLE))
        sides, hinges = hinges_of(faces[arrays["tri_areas"] > 0])
        arrays |= _edges(hinges + first, points[hinges], coefficients("edge_ke", "edge_kd"))
        if options.get("add_springs"):
            pairs = np.unique(np.sort(np.concatenate([sides, hinges[:, :2]])), axis=0)
            arrays |= _springs(
                pairs + first, points[pairs], *coefficients("spring_ke", "spring_kd")
            )
        self._extend_by_arrays(arrays)

    def _coefficients(self, **given: Any) -> list[float]:
        return [
            as_number(getattr(self, f"default_{name}") if value is None else value, name, 0)
            for name, value in given.items()
        ]


def _triangles(indices: NDArray[Any], corners: NDArray[Any], material: list[float]) -> Arrays:
    poses, areas = rest_triangles(corners)
    return {
        "tri_indices": indices,
        "tri_poses": poses,
        "tri_areas": areas,
        "tri_materials": np.tile(material, (len(indices), 1)),
    }


def _edges(indices: NDArray[Any], corners: NDArray[Any], bending: list[float]) -> Arrays:
    angles, lengths = rest_hinges(corners)
    return {
        "edge_indices": indices,
        "edge_rest_angle": np.where(indices.min(axis=1) < 0, 0.0, angles),
        "edge_rest_length": lengths,
        "edge_bending_properties": np.tile(bending, (len(indices), 1)),
    }


def _springs(indices: NDArray[Any], ends: NDArray[Any], ke: float, kd: float) -> Arrays:
    return {
        "spring_indices": indices.ravel(),
        "spring_rest_length": np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1),
        "spring_stiffness": np.full(len(indices), ke),
        "spring_damping": np.full(len(indices), kd),
        "spring_control": np.zeros(len(indices)),
    }
