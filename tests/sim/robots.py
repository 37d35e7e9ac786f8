"""URDF robots with nothing aligned to anything, and MuJoCo's view of them."""

from pathlib import Path

import mujoco
import numpy as np
from rigid import G
from scipy.spatial.transform import Rotation

from treadle import examples, sim

# Each joint's type, and the link that it hangs from. Joint k has link k + 1 for its child.
STRUCTURES = {
    "arm": [(kind, k) for k, kind in enumerate("rrrprrfr")],
    "floater": [("r", 0), ("p", 1), ("f", 0), ("r", 3)],
    "welded": [("f", 0)],
}
FLOATING = ("floater", "welded")
TYPES = {"r": "continuous", "p": "prismatic", "f": "fixed"}


def urdf(name, viscosity=0.0):
    if name == "cartpole":
        return (Path(examples.get_asset_directory()) / "cartpole.urdf").read_text()
    random = np.random.default_rng(len(name))

    def numbers(reach):
        return " ".join(map(str, random.uniform(-reach, reach, 3)))

    parts = []
    for k in range(len(STRUCTURES[name]) + 1):
        turn = Rotation.random(random_state=random).as_matrix()
        moments = turn @ np.diag(random.uniform(0.03, 0.055, 3)) @ turn.T
        inertia = " ".join(
            f'i{"xyz"[i]}{"xyz"[j]}="{moments[i, j]}"' for i in range(3) for j in range(i, 3)
        )
        parts.append(f"""
            <link name="link{k}"><inertial>
              <origin xyz="{numbers(0.15)}"/>
              <mass value="{random.uniform(1, 4)}"/><inertia {inertia}/>
            </inertial></link>""")
    for k, (kind, parent) in enumerate(STRUCTURES[name]):
        parts.append(f"""
            <joint name="joint{k}" type="{TYPES[kind]}">
              <parent link="link{parent}"/><child link="link{k + 1}"/>
              <origin xyz="{numbers(0.3)}" rpy="{numbers(3)}"/><axis xyz="{numbers(1)}"/>
              {'<limit lower="-50" upper="50" effort="0" velocity="0"/>' * (kind == "p")}
              <dynamics damping="{viscosity * (k + 1)}"/>
            </joint>""")
    return f'<robot name="{name}">{"".join(parts)}</robot>'


def builder_of(name, folder, viscosity=0.0, **options):
    path = folder / f"{name}.urdf"
    path.write_text(urdf(name, viscosity))
    builder = sim.ModelBuilder(up_vector=(0, 0, 1))
    passive = {"stiffness": 0.0, "damping": 0.0, "ignore_inertial_definitions": False}
    sim.parse_urdf(path, builder, floating=name in FLOATING, **(passive | options))
    return builder


def copies(builders):
    world = sim.ModelBuilder(up_vector=(0, 0, 1))
    for builder in builders:
        world.add_builder(builder)
    return world


class Reference:
    """MuJoCo, in our coordinates.

    Its free joint has a quaternion with w first, the velocity of the body's origin, and then the
    angular velocity in the body's axes.
    """

    def __init__(self, name, viscosity=0.0):
        self.floats = name in FLOATING
        extra = '<mujoco><compiler fusestatic="false"/></mujoco>'
        if self.floats:
            extra += """<link name="world"/><joint name="base" type="floating">
                <parent link="world"/><child link="link0"/></joint>"""
        text = urdf(name, viscosity).replace("</robot>", extra + "</robot>")
        self.model = mujoco.MjModel.from_xml_string(text)
        self.model.opt.gravity = (0, 0, -G)
        self.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        self.data = mujoco.MjData(self.model)

    def set_state(self, q, qd, act, body_f):
        data = self.data
        data.qpos, data.qvel, data.qfrc_applied = q, qd, act
        data.xfrc_applied[1:] = np.roll(body_f, 3, axis=1)
        if self.floats:
            turn = Rotation.from_quat(q[3:7])
            data.qpos[3:7] = np.roll(q[3:7], 1)
            data.qvel[:3] = qd[3:6] - np.cross(qd[:3], turn.apply(self.model.body_ipos[1]))
            data.qvel[3:6] = turn.inv().apply(qd[:3])
            # Our first six controls are a torque and a force, like body_f.
            data.qfrc_applied[:6] = 0
            data.xfrc_applied[1] += np.roll(act[:6], 3)
        mujoco.mj_forward(self.model, data)

    def accelerations(self):
        data = self.data
        if not self.floats:
            return data.qacc.copy()
        axes = data.xmat[1].reshape(3, 3)
        spin, angular, com = (
            axes @ data.qvel[3:6],
            axes @ data.qacc[3:6],
            data.xipos[1] - data.xpos[1],
        )
        linear = data.qacc[:3] + np.cross(angular, com) + np.cross(spin, np.cross(spin, com))
        return np.concatenate([angular, linear, data.qacc[6:]])

    def bodies(self):
        """Their positions, rotation matrices, and velocities."""
        velocities = np.zeros((self.model.nbody, 6))
        for body, velocity in enumerate(velocities):
            kind = mujoco.mjtObj.mjOBJ_BODY
            mujoco.mj_objectVelocity(self.model, self.data, kind, body, velocity, 0)
        return self.data.xpos[1:], self.data.xmat[1:].reshape(-1, 3, 3), velocities[1:]
