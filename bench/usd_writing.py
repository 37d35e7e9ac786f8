"""CPU time and memory of writing many cartpoles as USD."""

import resource
import tempfile
import time
from pathlib import Path

from treadle.examples.sim.example_cartpole import Example

FRAMES = 60


def measure(num_envs: int, path: Path) -> None:
    example, seconds = Example(str(path), num_envs), []
    for work in [example.render] * FRAMES + [example.renderer.save]:
        example.step()
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    first, *later, save = seconds
    print(
        f"{num_envs} cartpoles, {FRAMES} frames: first {first:.2f} s, "
        f"later {sum(later) / len(later):.3f} s each, save {save:.2f} s, "
        f"file {path.stat().st_size / 1e6:.1f} MB, "
        f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for count in (409, 4096):
            measure(count, Path(folder, "cartpoles.usd"))
