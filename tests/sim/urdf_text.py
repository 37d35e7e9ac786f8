"""Short ways to write URDF files, and to read them into a builder."""

import copy

from treadle import sim

BALL = '<geometry><sphere radius="0.1"/></geometry>'
SOLID = f"<collision>{BALL}</collision>"


def inertial(mass=2, moments=(1, 1, 1)):
    xx, yy, zz = moments
    inertia = f'<inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0" ixz="0" iyz="0"/>'
    return f'<inertial><mass value="{mass}"/>{inertia}</inertial>'


def link(name, inside=SOLID):
    return f'<link name="{name}">{inside}</link>'


def joint(name, parent, child, inside="", kind="revolute"):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{inside}</joint>'


def robot(*parts):
    """Each part has a line of its own, from line 2."""
    return "\n".join(['<robot name="r">', *parts, "</robot>"])


def load(folder, content, builder=None, **options):
    path = folder / "robot.urdf"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    builder = builder or sim.ModelBuilder()
    sim.parse_urdf(path, builder, **options)
    return builder


def contents(builder):
    return {name: copy.copy(value) for name, value in vars(builder).items()}
