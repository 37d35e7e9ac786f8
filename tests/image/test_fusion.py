"""What @td.fuse and td.explain promise."""

import itertools
import threading
from functools import partial

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv

from .calls import assert_batch_matches, call, download_images, interleaved, pool_growth, upload
from .chains import PHOTO_CHAIN, PREPROCESS, apply, kernel_count
from .compare import assert_same_bits
from .samples import noise, photograph

preprocess = partial(apply, PREPROCESS)
photo_chain = partial(apply, PHOTO_CHAIN)


def blur(src):
    return cv.gaussian(src, (5, 5), (1.1, 1.1))


@pytest.mark.parametrize("steps", [PREPROCESS, PHOTO_CHAIN], ids=["preprocess", "photo"])
def test_chain_keeps_each_promise_and_fuses_exactly(device, steps):
    batch = np.stack([photograph("coffee")[:375, :500], noise((375, 500, 3))])
    value = src = upload(batch, device)
    for op, params in steps:
        before, value = value.numpy(), call(op, value, params)
        assert_batch_matches(
            interleaved(value.numpy(), params.get("layout", "")), op, before, params
        )
    assert_same_bits(td.fuse(partial(apply, steps))(src).numpy(), value.numpy())


def test_preprocessing_is_one_kernel(device):
    src = upload(noise((2, 375, 500, 3)), device)
    assert kernel_count(preprocess, src) == 1
    assert "cut" not in td.explain(preprocess, src)


def test_ragged_preprocessing_is_one_kernel(device):
    images = [upload(noise((*shape, 3)), device) for shape in [(375, 500), (300, 260), (256, 999)]]
    sizes = [(341, 256), (256, 295), (999, 256)]

    def program(dst):
        cv.reformat_into(dst, apply(PREPROCESS[1:-1], cv.resize(images, sizes)))

    fused = upload(np.zeros((3, 3, 224, 224), np.float32), device, "NCHW")
    assert kernel_count(program, fused) == 1
    td.fuse(program)(fused)
    separate = download_images(apply(PREPROCESS[1:-1], cv.resize(images, sizes)))
    assert_same_bits(interleaved(fused.numpy(), "NCHW"), np.stack(separate))


def test_explain_says_why_the_photo_chain_is_cut(device):
    lines = td.explain(photo_chain, upload(photograph(), device)).splitlines()
    starts = [index for index, line in enumerate(lines) if line.startswith("kernel ")]
    assert len(starts) == 3
    for start, end in itertools.pairwise(starts):
        assert any("cut" in line for line in lines[start + 1 : end])


@pytest.mark.large
def test_preprocessing_allocates_no_intermediate(device):
    """The batch is long because a GPU's pool grows in steps of 32 MiB."""
    src = td.zeros((256, 375, 500, 3), np.uint8, device)
    dst = cv.as_tensor(td.empty((256, 3, 224, 224), np.float32, device), "NCHW")
    smallest_intermediate = 256 * 224 * 224 * 3

    def program():
        cv.reformat_into(dst, apply(PREPROCESS[:-1], src))

    assert pool_growth(device, td.fuse(program)) < smallest_intermediate
    assert pool_growth(device, program) > smallest_intermediate


def test_unused_results_are_never_computed(device):
    def program(src):
        blur(src)
        return cv.flip(src, 1)

    assert kernel_count(program, upload(noise((20, 30, 3)), device)) == 1


def test_the_body_runs_again_with_new_parameters(device):
    @td.fuse
    def crop(src, x, code):
        return cv.flip(cv.customcrop(src, cv.RectI(x, 1, 10 + x, 5)), code)

    image = noise((20, 30, 3))
    for x, code in [(0, 0), (3, 1), (7, 0)]:
        wanted = np.flip(image[1:6, x : 2 * x + 10], code)
        assert_same_bits(crop(upload(image, device), x, code).numpy(), wanted)


def test_fused_functions_nest(device):
    inner = td.fuse(partial(apply, PREPROCESS[:3]))

    def outer(src):
        return apply(PREPROCESS[3:], inner(src))

    src = upload(noise((1, 375, 500, 3)), device)
    assert kernel_count(outer, src) == 1
    assert_same_bits(td.fuse(outer)(src).numpy(), preprocess(src).numpy())


def test_a_source_changed_by_treadle_is_read_first(device):
    @td.fuse
    def program(src):
        flipped = cv.flip(src, 1)
        src.fill_(7)
        return flipped, cv.flip(src, 1)

    image = noise((20, 30, 3))
    before, after = program(upload(image, device))
    assert_same_bits(before.numpy(), image[:, ::-1])
    assert_same_bits(after.numpy(), np.full_like(image, 7))


def test_an_exception_ends_the_recording(device):
    src, escaped = upload(noise((20, 30, 3)), device), []

    @td.fuse
    def failing():
        escaped.append(blur(src))
        raise KeyError("from the body")

    with pytest.raises(KeyError, match="from the body"):
        failing()
    assert_same_bits(escaped[0].numpy(), blur(src).numpy())
    dst = np.zeros((2, 2), np.uint8)
    cv.flip_into(dst, np.ones_like(dst), 0)
    assert dst.all()


def test_a_refused_call_raises_at_its_line_and_spoils_nothing(device):
    @td.fuse
    def program(src):
        blurred = blur(src)
        with pytest.raises(RuntimeError, match="center_crop"):
            cv.center_crop(blurred, (99, 99))
        return cv.flip(blurred, 1)

    src = upload(noise((20, 30, 3)), device)
    assert_same_bits(program(src).numpy(), blur(src).numpy()[:, ::-1])


def test_recording_is_private_to_a_thread():
    dst = np.zeros((2, 2), np.uint8)

    @td.fuse
    def program():
        other = threading.Thread(target=cv.flip_into, args=(dst, np.ones_like(dst), 0))
        other.start()
        other.join()
        return dst.copy()

    assert program().all()
