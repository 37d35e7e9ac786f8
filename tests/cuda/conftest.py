import pytest

import treadle as td


@pytest.fixture
def on_device(device):
    with td.ScopedDevice(device):
        yield
