"""Operators among a tape's other steps: destinations, overwrites, fusion, graphs and refusals."""

import os

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, Interp

from .gradients import check_affine, gradients, seed_for, uniform, variable

pytestmark = [pytest.mark.filterwarnings("error:the gradient is cut"), pytest.mark.exhaustive]

SHAPE = (2, 6, 8, 3)
MATRIX = np.float32([[0.9, 0.31, -1.43], [-0.27, 1.13, 0.77]])


def blur(image):
    return cv.gaussian(image, (3, 5), (1, 1), Border.REFLECT)


def curved_chain(image, matrix):
    return blur(cv.warp_affine(cv.gamma_contrast(image, 2.0), matrix, Interp.CUBIC))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@td.kernel
def sum_of_squares(image: td.array(dtype=td.vec3, ndim=3), loss: td.array[float]):
    n, y, x = td.tid()
    loss[0] += td.dot(image[n, y, x], image[n, y, x])


@td.func
def doubled(pixel: td.vec3):
    return 2.0 * pixel


def test_a_kernel_takes_a_result(device):
    image = variable(uniform(SHAPE), device)
    loss = td.zeros(1, device=device, requires_grad=True)
    with td.Tape() as tape:
        flipped = cv.flip(image.view(td.vec3), 1)
        td.launch(sum_of_squares, SHAPE[:3], [flipped.view(td.vec3), loss], device=device)
    assert isinstance(flipped, td.array)
    assert isinstance(flipped, cv.Tensor)
    tape.backward(loss)
    assert_close(image.grad.numpy(), 2 * image.numpy())
    assert not flipped.grad.numpy().any()
    tape.zero()
    assert not image.grad.numpy().any()


def test_copies_views_and_map_keep_layout_and_gradient(device):
    def chain(image):
        planar = cv.map(doubled, cv.reformat(image, "NCHW"))
        assert planar.layout == "NCHW"
        if image.requires_grad:
            other = cv.flip(planar, 0)
            other.assign(td.clone(planar))
            return blur(cv.reshape(other, (3, 2, 6, 8), "NCHW")[:, :, ::2].contiguous())
        return blur(cv.reshape(planar, (3, 2, 6, 8), "NCHW")[:, :, ::2])

    check_affine(chain, [SHAPE], device)


@pytest.mark.parametrize(
    "write",
    [
        lambda dst, src: cv.gaussian_into(dst, src, (3, 3), (1, 1)),
        lambda dst, src: cv.customcrop_into(dst, src, (1, 2, 4, 3)),
        lambda dst, src: cv.rotate_into(dst, src, 30),
        lambda dst, src: cv.rotate_into(dst, td.zeros(SHAPE, device=src.device), 30),
        lambda dst, src: cv.rotate_into(dst, dst, 30),
        lambda dst, src: cv.flip_into(dst, dst, 1),
        lambda dst, src: cv.resize_into(dst[:, 1::2, ::-1], src[:, :, 2:]),
        lambda dst, src: cv.flip_into(dst[:, :4], dst[:, 2:], 0),
        lambda dst, src: cv.convertto_into(dst, td.zeros(SHAPE, td.uint8, src.device)),
    ],
)
def test_a_destination_loses_the_gradient_of_what_is_overwritten(write, device):
    def function(old, src):
        dst = td.clone(old)
        write(dst, src)
        return dst

    check_affine(function, [SHAPE, SHAPE], device)


def test_retain_grad_keeps_the_seed(device):
    image = variable(uniform(SHAPE), device)
    dst = td.zeros(SHAPE, device=device, requires_grad=True)
    dst.retain_grad = True
    with td.Tape() as tape:
        cv.flip_into(dst, image, 0)
    tape.backward(grads={dst: seed_for(dst)})
    np.testing.assert_array_equal(dst.grad.numpy(), seed_for(dst))
    np.testing.assert_array_equal(image.grad.numpy(), seed_for(dst)[:, ::-1])


def test_gradients_add_up_over_passes(device):
    image = variable(uniform(SHAPE), device)
    with td.Tape() as tape:
        result = cv.flip(image, 0)
    tape.backward(grads={result: seed_for(result)})
    tape.backward(grads={result: seed_for(result)})
    np.testing.assert_array_equal(image.grad.numpy(), 2 * seed_for(result)[:, ::-1])


def test_overwritten_sources_and_parameters_are_saved(device):
    def run(overwrites):
        image = variable(uniform(SHAPE), device)
        matrix = variable(np.tile(MATRIX, 2)[:, ::-1], device)[:, :2:-1]
        weights = td.array(uniform((3, 6)), device=device)
        with td.Tape() as tape:
            bright = cv.gamma_contrast(image, 0.5)
            if overwrites:
                cv.gamma_contrast_into(bright, bright, 3.0)
            else:
                bright = cv.gamma_contrast(bright, 3.0)
            result = cv.conv2d(cv.warp_affine(bright, matrix), weights[::-1, ::2])
        for each in (image, matrix, weights, bright) if overwrites else ():
            each.fill_(0.25)
        tape.backward(grads={result: seed_for(result)})
        return image.grad.numpy(), matrix.grad.numpy()

    for found, expected in zip(run(True), run(False), strict=True):
        assert_close(found, expected)


def test_fusing_changes_no_gradient(device):
    def function(image, matrix):
        constant = cv.flip(blur(td.array(uniform(SHAPE), device=device)), 1)
        return cv.stack([curved_chain(image, matrix)[0], cv.warp_affine(constant, matrix)[1]])

    inputs = [uniform(SHAPE), MATRIX]
    fused, plain = (gradients(each, inputs, device) for each in (td.fuse(function), function))
    for found, expected in zip(fused, plain, strict=True):
        assert_close(found, expected)


def test_a_list_of_images_to_a_tensor(device):
    def function(a, b):
        return cv.copymakeborderstack(
            [a, b, a], Border.REFLECT, top=[0, 1, 2], out_height=9, out_width=9
        )

    check_affine(function, [(4, 7, 3), (6, 5, 3)], device)


@pytest.mark.parametrize("captures_backward", [True, False])
def test_graphs_follow_new_inputs(captures_backward, device):
    image, matrix = variable(uniform(SHAPE), device), variable(MATRIX, device)
    seed = td.array(seed_for(image), device=device)
    with td.ScopedCapture(device) as capture:
        with td.Tape() as tape:
            result = curved_chain(image, matrix)
        tape.zero()
        if captures_backward:
            tape.backward(grads={result: seed})
    for trial in (1, 2):
        inputs = [uniform(SHAPE, trial), MATRIX * np.float32(1 + trial / 10)]
        image.assign(inputs[0])
        matrix.assign(inputs[1])
        td.capture_launch(capture.graph)
        if not captures_backward:
            matrix.zero_()
            tape.backward(grads={result: seed})
        for each, expected in zip(
            (image, matrix), gradients(curved_chain, inputs, device), strict=True
        ):
            assert_close(each.grad.numpy(), expected)


def test_a_captured_backward_pass_needs_a_captured_forward_one(device):
    with td.Tape() as tape:
        cv.gamma_contrast(variable(uniform(SHAPE), device), 2.0)
    with pytest.raises(ValueError, match="recorded outside a graph"), td.ScopedCapture(device):
        tape.backward()


@pytest.mark.skipif("TREADLE_IMAGE_KERNELS" in os.environ, reason="the kernels use atomics")
def test_the_number_of_threads_changes_no_bit():
    inputs, before = [uniform((3, 150, 200, 3)), MATRIX], td.get_num_threads()
    found = []
    for count in (1, 3):
        td.set_num_threads(count)
        found.append(gradients(curved_chain, inputs, "cpu"))
    td.set_num_threads(before)
    for one, many in zip(*found, strict=True):
        np.testing.assert_array_equal(one, many)


def test_a_chain_through_an_array_without_a_gradient_warns(device):
    image, matrix = variable(uniform(SHAPE), device), variable(MATRIX, device)
    with td.Tape() as tape:
        cv.warp_affine(blur(cv.map(doubled, td.clone(image, requires_grad=False))), matrix)
    with pytest.warns(RuntimeWarning, match="the gradient is cut.*gaussian.*warp_affine"):
        tape.backward()


def constant_like(image):
    return td.zeros_like(image, requires_grad=False)


REFUSED = {
    "bilateral_filter: src has a gradient": lambda x: cv.bilateral_filter(x, 3, 1, 1),
    "bilateral_filter: dst has a gradient": lambda x: cv.bilateral_filter_into(
        x, constant_like(x), 3, 1, 1
    ),
    "joint_bilateral_filter: srcColor has": lambda x: cv.joint_bilateral_filter(
        constant_like(x), x, 3, 1, 1
    ),
    "median_blur: src has": lambda x: cv.median_blur(x, (3, 3)),
    "morphology: src has": lambda x: cv.morphology(x, cv.MorphologyType.ERODE, (3, 3), (-1, -1)),
    "resize: src: it holds": lambda x: cv.resize(cv.as_tensor(cv.as_image(x[0])), size=(2, 2)),
    "erase: src has": lambda x: cv.erase_into(x, x, [(0, 0)], [(2, 2, 7)], [0, 0, 0], [0]),
    "nms: scores has": lambda x: cv.nms(td.zeros((3, 4), device=x.device), x[0, 0, 0]),
    "must be float32, got float32 and uint8": lambda x: cv.convertto(x, np.uint8),
    "must be float32, got float32 and float16": lambda x: cv.convertto(x, np.float16),
    "dst needs a gradient too": lambda x: cv.flip_into(constant_like(x), x, 0),
    "no gradient by base": lambda x: cv.normalize(x, x, 1.0),
    "no gradient by kernel": lambda x: cv.conv2d(x, x[0, :, :, 0]),
    "no gradient by angle_deg": lambda x: cv.rotate(x, x[:, 0, 0, 0]),
    "ragged result": lambda x: cv.resize(x, sizes=[(2, 2), (3, 3)]),
    "a ragged result": lambda x: cv.flip([x[0], x[1]], 0),
    "all have gradients": lambda x: cv.stack([x[0], constant_like(x)[0]]),
    "flip: src: it holds an array with a gradient": lambda x: cv.flip(cv.as_images([x[0]]), 0),
    "xform: it holds": lambda x: cv.warp_affine(x, [x[0, 0, 0], x[0, 0, 1]]),
    "map: a tape cannot follow": lambda x: cv.map(doubled, [x[0], x[1]]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_write_and_record_nothing(message, device):
    image = variable(uniform(SHAPE), device)
    with td.Tape() as tape, pytest.raises((NotImplementedError, ValueError), match=message):
        REFUSED[message](image)
    tape.backward(grads={image: seed_for(image)})
    np.testing.assert_array_equal(image.numpy(), uniform(SHAPE))
    np.testing.assert_array_equal(image.grad.numpy(), seed_for(image))


def test_any_operator_runs_on_constants_or_off_the_tape(device):
    image = variable(uniform(SHAPE), device)
    outside = cv.bilateral_filter(image, 3, 1, 1)
    with td.Tape():
        inside = cv.bilateral_filter(td.array(image.numpy(), device=device), 3, 1, 1)
    assert type(inside) is type(outside) is cv.Tensor
    np.testing.assert_array_equal(inside.numpy(), outside.numpy())
