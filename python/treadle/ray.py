"""Runs a pipeline function inside Ray Data."""

from collections.abc import Callable as _Callable
from collections.abc import Mapping as _Mapping
from typing import Any as _Any

import numpy as _np

from treadle import cv as _cv
from treadle._cli import user_code as _user_code
from treadle._cli.errors import CommandError as _CommandError
from treadle._cli.pipeline import split_result as _split_result
from treadle._device import CPU as _CPU
from treadle._device import DeviceLike as _DeviceLike
from treadle._device import ScopedDevice as _ScopedDevice
from treadle._device import ordinal_of as _ordinal_of

__all__ = ["MapImages"]


class MapImages:
    """A callable class for `Dataset.map_batches`, which maps a column of images by a function.

        dataset.map_batches(MapImages, fn_constructor_args=[function], batch_size=64, num_gpus=1)

    The function gets a `cv.ImageBatchVarShape` on the device, which it may change. It returns one
    array of any shape and dtype for each image: a ragged batch, a list, or an array of any library
    whose first axis is the batch. The other columns pass through.

    Args:
        function: The function, or "FILE.py:FUNCTION" for a file that the workers can read. Use
            the second form for a script that defines kernels, which cannot be pickled.
        column: Holds HWC or HW images, as one array or as an object array of them.
        output_column: Receives the results; by default, `column`.
        device: By default the worker's current device: the GPU that Ray gave it, else the CPU.
    """

    def __init__(
        self,
        function: _Callable[[_cv.ImageBatchVarShape], object] | str,
        *,
        column: str = "image",
        output_column: str | None = None,
        device: _DeviceLike = None,
    ) -> None:
        try:
            found = (
                _user_code.load(*_user_code.split_reference(function))
                if isinstance(function, str)
                else function
            )
        except _CommandError as error:
            raise ImportError(str(error)) from None
        if not callable(found):
            raise TypeError(f"MapImages needs a function, got {type(found).__name__}")
        self._function = found
        self._column = column
        self._output_column = column if output_column is None else output_column
        self._device = device

    def __call__(self, batch: _Mapping[str, _Any]) -> dict[str, _Any]:
        """The batch with its results: one array if they have one shape, else an object array."""
        if self._column not in batch:
            raise KeyError(f"the batch has no column {self._column!r}, only {list(batch)}")
        rows = batch[self._column]
        if len(rows) == 0:
            return {**batch, self._output_column: rows}
        with _ScopedDevice(self._device):
            # Ray's arrays are read-only, so even the CPU gets copies.
            images = [_cv.Tensor._over(row)._clone(_ordinal_of(None)) for row in rows]
            result = self._function(_cv.as_images(images))
            try:
                members = _split_result(result, len(rows))
            except (TypeError, ValueError) as error:
                raise type(error)(f"the function {error}") from None
            arrays = [member._clone(_CPU).numpy() for member in members]
        return {**batch, self._output_column: _as_column(arrays)}


def _as_column(arrays: list[_np.ndarray]) -> _np.ndarray:
    if all(array.shape == arrays[0].shape for array in arrays):
        return _np.stack(arrays)
    return _np.fromiter(arrays, object, len(arrays))
