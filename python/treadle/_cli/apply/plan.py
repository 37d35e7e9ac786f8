"""Decides every output's name before any work starts, and refuses a job that would do harm.

Paths are strings here: a million Path objects would take most of the time and the memory.
"""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from treadle._cli.apply.inputs import Search
from treadle._cli.apply.naming import Naming, suffix_kind
from treadle._cli.errors import CommandError

Item = tuple[str, str]  # an input and its output


@dataclass
class Plan:
    root: Path  # the folder that the outputs are under
    images: list[Item] = field(default_factory=list)
    videos: list[Item] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)  # the real paths of all that get outputs
    finished: int = 0  # outputs that exist, and are kept
    replaced: int = 0  # outputs that exist, and are not
    unreadable: list[str] = field(default_factory=list)  # a message for each such input folder


def make_plan(inputs: list[str], out: str, formats: list[str], resume: bool) -> Plan:
    naming = Naming(formats)
    is_one_file = _names_a_file(out, inputs)
    plan = Plan(Path(out).parent if is_one_file else Path(out))
    real_root = os.path.realpath(plan.root)
    search, outputs = Search(real_root), _Outputs(plan, resume)
    for path, relative, names in _groups(inputs, search):
        folder = os.path.join(plan.root, relative)
        if is_one_file:
            renamed = [naming.checked(names[0], os.path.basename(out))]
        else:
            renamed = list(map(naming.output, names))
        outputs.add(path, names, folder, renamed)
    if not outputs.sources and not search.unreadable:
        raise CommandError(f"found no images or videos in {', '.join(map(repr, inputs))}")

    plan.folders, plan.unreadable = list(outputs.claimed), search.unreadable
    outputs.check_inputs_are_kept()
    for folder in plan.folders:
        _check_folder(folder, real_root, search.entered, outputs)
    if plan.replaced and search.met_out:
        raise CommandError(
            f"{out!r} is inside an input folder, so the {plan.replaced} files that would be "
            "replaced there may be originals; add --resume to keep them, or remove them"
        )
    return plan


class _Outputs:
    def __init__(self, plan: Plan, resume: bool) -> None:
        self._plan, self._resume = plan, resume
        self.sources: list[str] = []
        self.claimed: dict[str, dict[str, str]] = {}  # the input, by real folder and then by name
        self._existing: dict[tuple[int, int], str] = {}  # by device and inode
        self._real_folders: dict[str, str] = {}

    def add(
        self, path: str, names: list[str], folder: str, renamed: list[tuple[str, bool]]
    ) -> None:
        """Plans files of one folder. `renamed` has each output's name, and if it is a video."""
        if not names:
            return
        if folder not in self._real_folders:
            self._real_folders[folder] = os.path.realpath(folder)
        real_folder, has_folder = self._real_folders[folder], os.path.isdir(folder)
        source_prefix, target_prefix = os.path.join(path, ""), os.path.join(folder, "")
        for old, (new, is_video) in zip(names, renamed, strict=True):
            source, target = source_prefix + old, target_prefix + new
            place, status = (real_folder, new), _status(target, False) if has_folder else None
            if status and stat.S_ISLNK(status.st_mode):  # it would be written through
                place, status = os.path.split(os.path.realpath(target)), _status(target, True)
            if not self._claim(*place, source, target):
                continue
            if status:
                if not stat.S_ISREG(status.st_mode):
                    raise CommandError(f"the output {target!r} exists, and is not a regular file")
                self._existing[status.st_dev, status.st_ino] = target
                if self._resume:
                    self._plan.finished += 1
                    continue
                self._plan.replaced += 1
            (self._plan.videos if is_video else self._plan.images).append((source, target))

    def _claim(self, folder: str, name: str, source: str, target: str) -> bool:
        """False if this input was given before."""
        claims = self.claimed.setdefault(folder, {})
        if name in claims:
            if os.path.realpath(claims[name]) == os.path.realpath(source):
                return False
            raise CommandError(
                f"{claims[name]!r} and {source!r} would both be written to {target!r}"
            )
        claims[name] = source
        self.sources.append(source)
        return True

    def check_inputs_are_kept(self) -> None:
        for source in self.sources if self._existing else ():
            status = _status(source, True)
            if status and (target := self._existing.get((status.st_dev, status.st_ino))):
                raise CommandError(
                    f"the output {target!r} would overwrite the input {source!r}; choose another -o"
                )


def _names_a_file(out: str, inputs: list[str]) -> bool:
    if not out:
        raise CommandError("-o is empty")
    if os.path.isdir(out) or out.endswith("/") or not suffix_kind(out):
        return False
    if len(inputs) > 1 or os.path.isdir(inputs[0]):
        raise CommandError(
            f"{out!r} names one file, so it takes one input file; end it with / if it is a folder"
        )
    return True


def _groups(inputs: list[str], search: Search) -> Iterator[tuple[str, str, list[str]]]:
    """As `Search.walk`, for folders and for files named alone."""
    for path in inputs:
        try:
            mode = os.stat(path).st_mode
        except OSError as error:
            raise CommandError(f"cannot read {path!r}: {error.strerror}") from None
        if stat.S_ISDIR(mode):
            yield from search.walk(path)
        elif stat.S_ISREG(mode):
            yield os.path.dirname(path), "", [os.path.basename(path)]
        else:
            raise CommandError(f"{path!r} is neither a file nor a folder")


def _check_folder(folder: str, root: str, input_folders: set[str], outputs: _Outputs) -> None:
    """Refuses a folder for outputs that a later run would search, or that cannot be made."""
    is_searched = True
    while True:
        if is_searched and folder in input_folders:
            raise CommandError(
                f"outputs would be mixed with the inputs in {folder!r}; choose another -o"
            )
        is_searched &= folder != root
        parent, name = os.path.split(folder)
        if source := outputs.claimed.get(parent, {}).get(name):
            raise CommandError(f"{folder!r} would be both a folder and the output of {source!r}")
        if os.path.isfile(folder):
            raise CommandError(f"{folder!r} is a file, but must be a folder for the outputs")
        if parent == folder:
            return
        folder = parent


def _status(path: str, follow: bool) -> os.stat_result | None:
    try:
        return os.stat(path, follow_symlinks=follow)
    except OSError:
        return None
