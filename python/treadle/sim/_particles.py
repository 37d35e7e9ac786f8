"""One step of the particles.

Elements and pairs first write their forces. Each particle then reads nothing of any other, so the
step may be in place.
"""

from typing import Any

import treadle as td
from treadle import _core
from treadle.sim._cloth import cloth_forces
from treadle.sim._kinematics import check_length
from treadle.sim._model import Model
from treadle.sim._particle_contact import contact_force, note_growth, pair_forces, solid_distance
from treadle.sim._particle_model import SLOT_STRIDE
from treadle.sim._particle_types import (
    Floats,
    Ints,
    Pose,
    Poses,
    Ranges,
    Twist,
    Twists,
    Vec3,
    Vec3s,
)
from treadle.sim._poses import as_number
from treadle.sim._springs import spring_forces
from treadle.sim._state import State


@td.func
def _carried(pose: Pose, twist: Twist, com: Vec3, point: Vec3) -> Any:
    """The velocity of a point that is fixed to a body."""
    arm = point - td.transform_point(pose, com)
    return td.spatial_bottom(twist) + td.cross(td.spatial_top(twist), arm)


@td.kernel
def advance(
    q: Vec3s,
    qd: Vec3s,
    external_f: Vec3s,
    corner_f: Vec3s,
    own_slots: Ranges,
    pair_f: Vec3s,
    has_pairs: bool,
    masses: Floats,
    radii: Floats,
    material: Floats,
    ground: bool,
    up: Vec3,
    solids: Ints,
    shared_solid_count: int,
    own_solids: Ranges,
    shape_type: Ints,
    shape_body: Ints,
    shape_transform: Poses,
    shape_size: Vec3s,
    body_q: Poses,
    body_qd: Twists,
    body_com: Vec3s,
    gravity: Vec3,
    retained: float,
    dt: float,
    rate: float,
    q_out: Vec3s,
    qd_out: Vec3s,
) -> None:
    i = td.tid()
    position, before, mass, radius = q[i], qd[i], masses[i], radii[i]
    velocity = td.vec3()
    if mass > 0.0:
        force = external_f[i]
        for slot in range(own_slots[i][0], own_slots[i][1], SLOT_STRIDE):
            force += corner_f[slot]
        if has_pairs:
            force += pair_f[i]
        response = dt / mass
        velocity = (before + gravity * dt + force * response) * retained

        # Friction acts on the velocity that all else would leave, so that it can hold still.
        own = own_solids[i]
        for turn in range(shared_solid_count + own[1] - own[0]):
            skipped = 0 if turn < shared_solid_count else own[0] - shared_solid_count
            shape = solids[turn + skipped]
            body, pose = shape_body[shape], shape_transform[shape]
            if body >= 0:
                pose = body_q[body] * pose
            offset, size = position - pose.p, shape_size[shape]
            reach = radius + size.x + size.y + size.z
            if td.length_sq(offset) > reach * reach:
                continue
            local = td.quat_rotate_inv(pose.q, offset)
            distance, outward = solid_distance(shape_type[shape], size, local)
            if distance < radius:
                normal = td.quat_rotate(pose.q, outward)
                surface = td.vec3()
                if body >= 0:
                    touched = position - distance * normal
                    surface = _carried(body_q[body], body_qd[body], body_com[body], touched)
                approach, slip = before - surface, velocity - surface
                velocity += response * contact_force(
                    radius - distance, normal, approach, slip, material, mass, rate
                )
        depth = radius - td.dot(position, up)
        if ground and depth > 0.0:
            velocity += response * contact_force(depth, up, before, velocity, material, mass, rate)
    q_out[i] = position + velocity * dt
    qd_out[i] = velocity


def _check_sizes(model: Model, state_in: State, state_out: State) -> None:
    check_length(state_in.particle_q, model.particle_count, "state_in.particle_q")
    check_length(state_in.particle_qd, model.particle_count, "state_in.particle_qd")
    check_length(state_in.particle_f, model.particle_count, "state_in.particle_f")
    check_length(state_out.particle_q, model.particle_count, "state_out.particle_q")
    check_length(state_out.particle_qd, model.particle_count, "state_out.particle_qd")


def _collide(model: Model, q: td.array, qd: td.array, dt: float, pair_f: td.array) -> None:
    wiring, grid = model._wiring, model.particle_grid
    assert grid is not None
    grid.build(q, 2 * model.particle_max_radius or 1.0)
    radii = [model.particle_radius, wiring.first_max_radius]
    td.launch(note_growth, model.particle_count, radii, [wiring.max_radius], record_tape=False)
    inputs = [
        grid.id, q, qd, model.particle_mass, model.particle_radius, wiring.max_radius,
        wiring.environment, wiring.is_free, model.particle_material, 1 / dt,
    ]  # fmt: skip
    td.launch(pair_forces, model.particle_count, inputs, [pair_f])


def step_particles(model: Model, state_in: State, state_out: State, dt: float) -> None:
    """Advances the particles, against the bodies as they are in `state_in`."""
    _check_sizes(model, state_in, state_out)
    wiring, q, qd = model._wiring, state_in.particle_q, state_in.particle_qd
    retained = 1 / (1 + as_number(model.particle_drag, "particle_drag", 0) * dt)
    corner_f, pair_f = wiring.corner_f, wiring.pair_f
    if state_out.particle_q.requires_grad and _core.Tape._current() is not None:
        if corner_f.size:
            corner_f = td.empty_like(corner_f, requires_grad=True)
        if model.particle_collisions:
            pair_f = td.empty_like(pair_f, requires_grad=True)

    if model.spring_count:
        springs = [
            q, qd, model.spring_indices, model.spring_rest_length, model.spring_stiffness,
            model.spring_damping, model.spring_control, wiring.spring_slots,
        ]  # fmt: skip
        td.launch(spring_forces, model.spring_count, springs, [corner_f])
    if elements := model.tri_count + model.edge_count:
        cloth = [
            q, qd, model.tri_indices, model.tri_poses, model.tri_areas, model.tri_materials,
            wiring.tri_slots, model.edge_indices, model.edge_rest_angle, model.edge_rest_length,
            model.edge_bending_properties, wiring.edge_slots,
        ]  # fmt: skip
        td.launch(cloth_forces, elements, cloth, [corner_f])
    if model.particle_collisions:
        _collide(model, q, qd, dt, pair_f)
    inputs = [
        q, qd, state_in.particle_f, corner_f, wiring.own_slots, pair_f, model.particle_collisions,
        model.particle_mass, model.particle_radius, model.soft_contact_material,
        bool(model.ground), model.up_vector, wiring.solids, wiring.shared_solid_count,
        wiring.own_solids, model.shape_type, model.shape_body, model.shape_transform,
        model.shape_size, state_in.body_q, state_in.body_qd, model.body_com,
        model.gravity, retained, dt, 1 / dt,
    ]  # fmt: skip
    td.launch(advance, model.particle_count, inputs, [state_out.particle_q, state_out.particle_qd])
