"""The renderer that writes USD. Importing it needs no usd-core; making one does."""

import os
from typing import Any

from treadle.render._files import USD_SUFFIXES, output_path
from treadle.render._renderer import Renderer
from treadle.render._scene import Scene


class UsdRenderer(Renderer):
    """Records frames as an animated USD stage. Needs usd-core: `pip install 'treadle[usd]'`.

    A frame is `begin_frame(seconds)`, any `render_` calls, and `end_frame()`. An object lasts
    until it is drawn again under the same name, which animates it.

    Args:
        stage: The path of a .usd, .usda, .usdc or .usdz file, which only `save` touches; or a
            `Usd.Stage` to add to.
        up_axis: "X", "Y" or "Z".
        fps: Time codes a second.
        scaling: A factor on the whole scene.
    """

    def __init__(
        self, stage: Any, up_axis: str = "Y", fps: float = 60, scaling: float = 1.0
    ) -> None:
        super().__init__(up_axis, fps, scaling)
        is_path = isinstance(stage, str | os.PathLike)
        if stage is None:
            raise TypeError("stage must be a path or a Usd.Stage, got None")
        self._path = output_path(stage, USD_SUFFIXES) if is_path else None
        from treadle.render._usd_writer import Writer

        self._writer = Writer(self._scene, None if is_path else stage)

    @property
    def stage(self) -> Any:
        """The `Usd.Stage`, with every frame that has ended. What is added to it is saved too."""
        return self._writer.stage

    def save(self) -> None:
        """Writes all the frames so far. The file is replaced in one step, or left as it was."""
        self.end_frame()
        if self._path is None:
            self._writer.save_stage()
        else:
            self._writer.export(self._path)

    def _write_frame(self, time: float, scene: Scene) -> None:
        self._writer.write_frame(time, scene)
