"""A row made ready to run in one library."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .inputs import Batch
from .rows import Step

# Arguments that the destination of an _into form stands for.
OUTPUT_ARGUMENTS = ("size", "dtype", "layout")


class Contender(NamedTuple):
    run: Callable[[], object]
    image: Callable[[int], np.ndarray]  # one image of the latest result, on the host


class Peer(Protocol):
    """What each module in peers/ defines."""

    NAME: str
    VERSION: str

    def prepare(self, steps: Sequence[Step], batch: Batch) -> Contender | None:
        """None if the peer lacks the device or an operator."""

    def set_threads(self, count: int) -> None: ...


def into_params(step: Step) -> dict[str, Any]:
    return {name: value for name, value in step.params.items() if name not in OUTPUT_ARGUMENTS}
