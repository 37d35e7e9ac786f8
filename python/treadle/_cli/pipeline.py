"""Checks what a user's pipeline function returns, for `treadle apply` and `treadle.ray`."""

from collections.abc import Iterator

from treadle.cv import ImageBatchVarShape, Tensor, TensorBatch


def split_result(result: object, count: int) -> list[Tensor]:
    """The `count` members of any kind of batch, as views. Raises TypeError or ValueError."""
    if isinstance(result, ImageBatchVarShape | TensorBatch | list | tuple | Iterator):
        members = [_as_tensor(member, "a list that holds {}") for member in result]
        if len(members) != count:
            raise ValueError(f"returned {len(members)} images for a batch of {count}")
        return members
    whole = _as_tensor(result, "{}")
    if whole.shape[:1] != (count,):
        raise ValueError(f"returned an array of shape {whole.shape} for a batch of {count}")
    return [whole._item(index) for index in range(count)]


def as_picture(image: Tensor) -> Tensor:
    """An HWC view of an RGB or grey uint8 image. Raises ValueError for anything else."""
    if image.dtype != "uint8":
        raise ValueError(
            f"returned {image.dtype} pixels, not uint8; cv.convertto scales and converts them"
        )
    shape = (*image.shape, 1) if image.ndim == 2 else image.shape
    is_planar = image._layout == "CHW"
    if len(shape) != 3 or shape[2] not in (1, 3) or 0 in shape or is_planar:
        is_planar |= len(shape) == 3 and shape[0] == 3
        hint = "; put the channels last" if is_planar else ""
        raise ValueError(
            f"returned an image of shape {image.shape}, not (height, width, 3) or grey{hint}"
        )
    return image.reshape(shape, "HWC")


def _as_tensor(value: object, description: str) -> Tensor:
    try:
        return Tensor._over(value)
    except TypeError:
        kind = "None" if value is None else f"a value of type {type(value).__name__}"
        if hasattr(value, "dtype"):
            kind += f" with dtype {value.dtype}"
        raise TypeError(f"returned {description.format(kind)}, not a batch of images") from None
