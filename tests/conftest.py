"""The fixtures for devices, and the choice of tests for devices that compile their kernels."""

import os

import pytest

import treadle as td

IMAGE_KERNELS_ON_CPU = os.environ.get("TREADLE_IMAGE_KERNELS") == "cuda"


def pytest_addoption(parser):
    parser.addoption(
        "--exhaustive",
        action="store_true",
        help="also run the tests marked `exhaustive` where each must compile a kernel",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "large: needs gigabytes, or tens of thousands of images")
    config.addinivalue_line("markers", "exhaustive: a further variant of a kernel already covered")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--exhaustive"):
        return
    kept, dropped = [], []
    for item in items:
        costly = item.get_closest_marker("exhaustive") and compiles_kernels(item)
        (dropped if costly else kept).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def compiles_kernels(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    on_gpu = "gpu" in parameters or parameters.get("device", "cpu") != "cpu"
    return IMAGE_KERNELS_ON_CPU or on_gpu or "arch" in parameters


def gpus():
    return ["cuda:0"] if td.is_cuda_available() else []


@pytest.fixture(params=["cpu", *gpus()])
def device(request):
    return request.param


@pytest.fixture
def on_device(device):
    with td.ScopedDevice(device):
        yield


@pytest.fixture(params=gpus())
def gpu(request):
    return request.param
