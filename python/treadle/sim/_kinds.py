"""The kinds of joint and of shape."""

JOINT_PRISMATIC = 0
"""A joint that slides along its axis."""
JOINT_REVOLUTE = 1
"""A joint that turns about its axis."""
JOINT_FIXED = 2
"""A joint that does not move."""
JOINT_FREE = 3
"""A joint that lets its child move and turn in every way."""

GEO_SPHERE = 0
"""The `shape_type` of a sphere."""
GEO_BOX = 1
"""The `shape_type` of a box."""
GEO_CAPSULE = 2
"""The `shape_type` of a capsule."""
GEO_CYLINDER = 3
"""The `shape_type` of a cylinder."""
GEO_MESH = 4
"""The `shape_type` of a triangle mesh."""

# By kind of joint.
COORDINATE_COUNTS = (1, 1, 0, 7)
VELOCITY_COUNTS = (1, 1, 0, 6)
