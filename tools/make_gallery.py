"""Renders the pictures of docs/examples.md: all of them, or those named, such as `wave`.

Run this script with PYTHONPATH=python.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
GALLERY = ROOT / "docs" / "gallery"

# The frame to show, for examples that look best before their end.
FRAMES = {"cartpole": 62, "sph": 42}


def render(folder: str, name: str) -> Path:
    command = [sys.executable, "-m", f"treadle.examples.{folder}.example_{name}"]
    if name in FRAMES:
        command += ["--num_frames", str(FRAMES[name])]
    target = GALLERY / f"{name}.jpg"
    with tempfile.TemporaryDirectory() as scratch:
        picture = Path(scratch, "picture.png")
        subprocess.run([*command, "--stage_path", str(picture)], check=True)
        with Image.open(picture) as image:
            image.save(target, quality=85, subsampling="4:4:4", optimize=True)
    return target


def main() -> None:
    sources = sorted(ROOT.glob("python/treadle/examples/*/example_*.py"))
    # The vision examples read files, and render no scene.
    sources = [path for path in sources if path.parent.name != "vision"]
    folders = {path.stem.removeprefix("example_"): path.parent.name for path in sources}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(folders))
    names = parser.parse_args().names or list(folders)
    if unknown := [name for name in names if name not in folders]:
        parser.error(f"no such example: {', '.join(unknown)}")
    GALLERY.mkdir(exist_ok=True)
    for name in names:
        target = render(folders[name], name)
        print(f"{target.relative_to(ROOT)}: {target.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
