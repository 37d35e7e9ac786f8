"""The part of a model that describes particles, springs and cloth."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import treadle as td
from treadle._arrays.array import array
from treadle._device import Device
from treadle.sim._kinds import GEO_MESH
from treadle.sim._particle_contact import KD, KE, KF, MU, SHARED
from treadle.sim._particle_lists import PARTICLE_FIELDS, Arrays, ParticleLists
from treadle.sim._poses import as_number

# The slots of this many particles are interleaved, so that a GPU's warp reads adjacent ones.
SLOT_STRIDE = 32


class Wiring(NamedTuple):
    """What the step needs to know of the structure, and its working memory.

    Each corner of an element has a slot for its force. A particle sums its slots in a fixed order,
    with no atomics.
    """

    spring_slots: array
    tri_slots: array
    edge_slots: array  # -1 on a boundary.
    own_slots: array  # For each particle, a range in steps of SLOT_STRIDE.
    is_free: array
    environment: array
    solids: array  # Shapes, with the shared ones first and the rest by environment.
    shared_solid_count: int
    own_solids: array  # For each particle, a range of `solids`.
    first_max_radius: float
    max_radius: array  # The greatest that a step has seen.
    corner_f: array
    pair_f: array


class _Coefficient:
    """A number that lives in an array of the model, where graphs and gradients reach it."""

    def __init__(self, material: str, index: int) -> None:
        self.material, self.index = material, index

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: "ParticleModel | None", owner: type) -> Any:
        if model is None:
            return self
        return float(getattr(model, self.material).numpy()[self.index])

    def __set__(self, model: "ParticleModel", value: float) -> None:
        entry = getattr(model, self.material)[self.index : self.index + 1]
        entry.fill_(as_number(value, self.name, 0))


class _ParticleGrid(td.HashGrid):
    """A program that builds the model's grid does so to have its particles collide."""

    is_wanted = False

    def build(self, points: Any, radius: float) -> None:
        super().build(points, radius)
        self.is_wanted = True


class ParticleModel:
    """The particles of a `Model`. docs/particles.md gives the forces.

    Attributes:
        particle_q, particle_qd: The initial positions and velocities.
        particle_mass: Zero pins a particle.
        particle_radius: For contact.
        particle_max_radius: Half the width of the cells of `particle_grid`; at first, the greatest
            radius. It affects only speed.
        particle_drag: The share of its velocity that a particle loses each second. 0 at first.
        particle_material: (ke, kd, kf, mu) between particles.
        particle_ke, particle_kd, particle_kf, particle_mu: Read and write its entries.
        soft_contact_material: The same against the ground and shapes.
        soft_contact_ke, soft_contact_kd, soft_contact_kf, soft_contact_mu: Its entries.
        particle_count, spring_count, tri_count, edge_count: How many there are of each.
        spring_indices: Flat pairs of particles.
        spring_rest_length, spring_stiffness, spring_damping, spring_control: As in `add_spring`.
        tri_indices: Rows of three particles.
        tri_poses, tri_areas: The inverse of the matrix of two sides at rest, and the area at rest.
        tri_materials: Rows of (ke, ka, kd, drag, lift).
        edge_indices: Rows of two tips and two ends, as in `add_edge`.
        edge_rest_angle, edge_rest_length: The angle and the length at rest.
        edge_bending_properties: Rows of (ke, kd).
    """

    device: Device
    requires_grad: bool

    particle_q: array
    particle_qd: array
    particle_mass: array
    particle_radius: array
    spring_indices: array
    spring_rest_length: array
    spring_stiffness: array
    spring_damping: array
    spring_control: array
    tri_indices: array
    tri_poses: array
    tri_areas: array
    tri_materials: array
    edge_indices: array
    edge_rest_angle: array
    edge_rest_length: array
    edge_bending_properties: array
    particle_material: array
    soft_contact_material: array
    particle_max_radius: float
    particle_drag: float
    particle_count: int
    spring_count: int
    tri_count: int
    edge_count: int

    particle_ke = _Coefficient("particle_material", KE)
    particle_kd = _Coefficient("particle_material", KD)
    particle_kf = _Coefficient("particle_material", KF)
    particle_mu = _Coefficient("particle_material", MU)
    soft_contact_ke = _Coefficient("soft_contact_material", KE)
    soft_contact_kd = _Coefficient("soft_contact_material", KD)
    soft_contact_kf = _Coefficient("soft_contact_material", KF)
    soft_contact_mu = _Coefficient("soft_contact_material", MU)

    @property
    def particle_grid(self) -> td.HashGrid | None:
        """What finds the particles that touch. To build it turns `particle_collisions` on."""
        return self._grid

    @property
    def particle_collisions(self) -> bool:
        """Whether particles in no spring or cloth touch other particles. Writable."""
        return self._grid is not None and self._grid.is_wanted

    @particle_collisions.setter
    def particle_collisions(self, is_wanted: bool) -> None:
        if self._grid is not None:
            self._grid.is_wanted = bool(is_wanted)

    def _take_particles(self, lists: ParticleLists) -> None:
        """Checks the lists and copies them to the device."""
        arrays = {name: lists._read(name) for name in PARTICLE_FIELDS}
        for name, numbers in arrays.items():
            dtype = PARTICLE_FIELDS[name].dtype
            grad = self.requires_grad and name in ("particle_q", "particle_qd")
            held = array(numbers, dtype, device=self.device, requires_grad=grad)
            if dtype is td.int32:
                held = held._read_only_view()._typed(held._form)
            setattr(self, name, held)
        self.particle_count = lists.particle_count
        self.spring_count = lists.spring_count
        self.tri_count = lists.tri_count
        self.edge_count = lists.edge_count
        self.particle_max_radius = float(arrays["particle_radius"].max(initial=0))
        self.particle_drag = 0.0
        self.particle_material = array([1e4, 1e2, 1e3, 0.5], td.float32, device=self.device)
        self.soft_contact_material = array([1e4, 1e2, 1e3, 0.5], td.float32, device=self.device)
        self._grid: _ParticleGrid | None = None
        if self.particle_count:
            # Wide enough that a flat heap seldom wraps onto itself.
            side = max(round(1.5 * self.particle_count ** (1 / 3)), 4)
            self._grid = _ParticleGrid(side, side, side, self.device)
            self._wiring = _wire(lists, arrays, self.particle_max_radius, self.device)


def _lay_out_slots(corners: NDArray[Any], particle_count: int) -> tuple[Any, Any, int]:
    """Each corner's slot (-1 if it has no particle), each particle's range, and the total."""
    used = np.flatnonzero(corners >= 0)
    used = used[np.argsort(corners[used], kind="stable")]
    owners, particles = corners[used], np.arange(particle_count)
    degrees = np.bincount(owners, minlength=particle_count)
    sizes = SLOT_STRIDE * np.maximum.reduceat(degrees, particles[::SLOT_STRIDE])
    firsts = (sizes.cumsum() - sizes)[particles // SLOT_STRIDE] + particles % SLOT_STRIDE
    ranks = np.arange(len(used)) - (degrees.cumsum() - degrees)[owners]
    slots = np.full(len(corners), -1)
    slots[used] = firsts[owners] + SLOT_STRIDE * ranks
    return slots, np.column_stack([firsts, firsts + SLOT_STRIDE * degrees]), int(sizes.sum())


def _wire(lists: ParticleLists, arrays: Arrays, max_radius: float, device: Device) -> Wiring:
    def held(numbers: NDArray[Any], dtype: Any = td.int32) -> array:
        return array(numbers, dtype, device=device)

    springs, triangles, edges = (arrays[f"{kind}_indices"] for kind in ("spring", "tri", "edge"))
    edges = np.where((edges < 0).any(axis=1, keepdims=True), -1, edges)
    corners = np.concatenate([springs, triangles.ravel(), edges.ravel()])
    slots, own_slots, slot_count = _lay_out_slots(corners, lists.particle_count)
    spring_slots, tri_slots, edge_slots = np.split(slots, np.cumsum([springs.size, triangles.size]))

    environment = np.full(lists.particle_count, SHARED)
    shape_environment = np.full(lists.shape_count, SHARED)
    for index, (particles, shapes) in enumerate(lists._environments):
        environment[particles] = shape_environment[shapes] = index
    is_solid = np.array(lists.shape_collides, bool) & (np.array(lists.shape_type) != GEO_MESH)
    solids = np.flatnonzero(is_solid)
    solids = solids[np.argsort(shape_environment[solids], kind="stable")]
    owners = shape_environment[solids]
    shared_count = int((owners == SHARED).sum())
    own_solids = np.searchsorted(owners, environment[:, None] + (0, 1))
    own_solids[environment == SHARED] = shared_count, len(solids)

    return Wiring(
        spring_slots=held(spring_slots),
        tri_slots=held(tri_slots.reshape(-1, 3)),
        edge_slots=held(edge_slots.reshape(-1, 4)),
        own_slots=held(own_slots, td.vec2i),
        is_free=held(own_slots[:, 0] == own_slots[:, 1], td.bool),
        environment=held(environment),
        solids=held(solids),
        shared_solid_count=shared_count,
        own_solids=held(own_solids, td.vec2i),
        first_max_radius=max_radius,
        max_radius=held(np.array([max_radius]), td.float32),
        corner_f=td.empty(slot_count, td.vec3, device),
        pair_f=td.empty(lists.particle_count, td.vec3, device),
    )
