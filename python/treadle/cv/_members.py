"""The members of enums that CV-CUDA also has at its top level, such as `RGB8`."""

from treadle.cv._enums import ConnectivityType, LabelMaskType
from treadle.cv._formats import Format

_MEMBERS = {**Format.__members__, **ConnectivityType.__members__, **LabelMaskType.__members__}

globals().update(_MEMBERS)
__all__ = list(_MEMBERS)
