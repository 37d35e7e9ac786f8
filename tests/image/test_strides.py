"""Where pixels lie in memory never changes a result, and nothing else is written."""

import numpy as np
import pytest

import treadle.cv as cv

from .calls import batch_of, call, call_into, interleaved, run, upload
from .cases import CASES, CORE_CASES, Source, case_params
from .compare import assert_same_bits
from .samples import noise
from .views import ARRANGEMENTS, Guarded

STRIDED_SIZES = [(1, 1), (5, 3), (64, 9), (150, 37)]


def check_placement(case, source, device, source_place, result_place):
    batch, params = batch_of(source), case.params(source)
    wanted = run(case.op, batch, params, device)
    src = Guarded(batch, device, *source_place)
    dst = Guarded(np.zeros_like(wanted), device, *result_place)
    call_into(case.op, dst.tensor(params.get("layout", "NHWC")), src.tensor(), params)
    assert_same_bits(dst.read(), wanted, f"{source} from {source_place} to {result_place}")
    assert_same_bits(src.read(), batch, "the source")


@pytest.mark.parametrize("case", case_params())
@pytest.mark.parametrize("kind", ARRANGEMENTS)
def test_strided_source_and_destination(device, case, kind):
    for size in STRIDED_SIZES:
        check_placement(case, case.source(size), device, [kind], ["dense"])
        check_placement(case, case.source(size), device, ["dense"], [kind])


@pytest.mark.exhaustive
@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_strides_in_every_format(device, case):
    rng = np.random.default_rng(2)
    for dtype in case.dtypes:
        for channels in case.channels:
            for kind in ARRANGEMENTS:
                other = str(rng.choice(list(ARRANGEMENTS)))
                check_placement(case, Source(45, 11, channels, dtype), device, [kind], [other])


@pytest.mark.parametrize("case", case_params())
def test_every_misalignment(device, case):
    for size in [(64, 5), (131, 6)]:
        source = case.source(size)
        result = run(case.op, batch_of(source), case.params(source), device)
        for offset in range(0, 16, np.dtype(source.dtype).itemsize):
            check_placement(case, source, device, ["dense", offset], ["dense", 0])
        for offset in range(0, 16, result.itemsize):
            check_placement(case, source, device, ["dense", 0], ["dense", offset])


@pytest.mark.parametrize("case", case_params([case for case in CASES if case.op != "reformat"]))
def test_result_keeps_rank_and_layout(device, case):
    source = case.source((37, 22))
    batch, params = batch_of(source, 1), case.params(source)
    wanted = run(case.op, batch, params, device)
    planes = np.moveaxis(batch, -1, 1)
    for layout, pixels in [("HWC", batch[0]), ("NCHW", planes), ("CHW", planes[0])]:
        result = call(case.op, upload(pixels, device, layout), params)
        assert result.layout == layout
        expected = wanted if layout[0] == "N" else wanted[0]
        assert_same_bits(interleaved(result.numpy(), layout), expected, layout)


def test_grey_images_need_no_channel_axis(device):
    batch = noise((2, 20, 30, 1))
    params = {"kernel_size": (5, 5), "sigma": (1.1, 1.1)}
    wanted = run("gaussian", batch, params, device)[..., 0]
    assert_same_bits(cv.gaussian(upload(batch[0, ..., 0], device), **params).numpy(), wanted[0])
    assert_same_bits(cv.gaussian(upload(batch[..., 0], device, "NHW"), **params).numpy(), wanted)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_reformat_from_planar(device, channels):
    planes = np.moveaxis(noise((2, 19, 141, channels)), -1, 1)
    for pixels, layout, target in [(planes, "NCHW", "NHWC"), (planes[0], "CHW", "HWC")]:
        result = cv.reformat(upload(pixels, device, layout), target)
        assert result.layout == target
        assert_same_bits(result.numpy(), np.moveaxis(pixels, -3, -1))


@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_read_only_broadcast_source(case):
    source = case.source((37, 22))
    batch, params = batch_of(source), case.params(source)
    for part in (batch[:1], batch[:, :1], batch[:, :, :1], batch[..., :1]):
        repeated = np.broadcast_to(part, batch.shape)
        result = interleaved(call(case.op, repeated, params).numpy(), params.get("layout", ""))
        assert_same_bits(result, run(case.op, repeated, params, "cpu"))
