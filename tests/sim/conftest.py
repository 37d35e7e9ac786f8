"""Here each further variant costs seconds of compiling on the CPU too."""

from pathlib import Path


def pytest_collection_modifyitems(config, items):
    if config.getoption("--exhaustive"):
        return
    here = Path(__file__).parent
    dropped = [i for i in items if i.path.parent == here and i.get_closest_marker("exhaustive")]
    config.hook.pytest_deselected(items=dropped)
    items[:] = [item for item in items if item not in dropped]
