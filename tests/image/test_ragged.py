"""Batches whose images differ in size or in parameters."""

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, Interp

from .calls import batch_of, call, call_into, download_images, per_image_params, run, upload
from .cases import CASES, CORE_CASES, Source, case_params
from .compare import assert_matches, assert_same_bits
from .reference import expect
from .samples import noise
from .views import ARRANGEMENTS, Guarded

RAGGED_SIZES = [(37, 22), (1, 1), (531, 70), (8, 140), (64, 64), (3, 2), (37, 22)]


def check_ragged(case, sources, device):
    """Each image comes out as it does alone."""
    batches = [batch_of(source, 1, seed) for seed, source in enumerate(sources)]
    images = [upload(batch[0], device) for batch in batches]
    results = download_images(call(case.op, images, per_image_params(case, sources)))
    for source, batch, result in zip(sources, batches, results, strict=True):
        assert_same_bits(result, run(case.op, batch, case.params(source), device)[0], str(source))


@pytest.mark.parametrize("case", case_params())
def test_images_of_different_sizes(device, case):
    check_ragged(case, [case.source(size) for size in RAGGED_SIZES], device)


@pytest.mark.exhaustive
@pytest.mark.parametrize("case", case_params(CORE_CASES))
def test_every_format(device, case):
    for dtype in case.dtypes:
        for channels in case.channels:
            sources = [Source(*size, channels, dtype) for size in [(37, 22), (1, 1), (8, 40)]]
            check_ragged(case, sources, device)


@pytest.mark.parametrize("case", case_params([case for case in CASES if case.op != "reformat"]))
def test_each_image_has_its_own_strides(device, case):
    sources = [case.source((20 + 9 * index, 30 - 3 * index)) for index in range(len(ARRANGEMENTS))]
    src, dst, wanted = [], [], []
    for source, kind, other in zip(sources, ARRANGEMENTS, reversed(ARRANGEMENTS), strict=True):
        batch = batch_of(source, 1)
        wanted.append(run(case.op, batch, case.params(source), device))
        src.append(Guarded(batch, device, kind))
        dst.append(Guarded(np.zeros_like(wanted[-1]), device, other))
    call_into(
        case.op,
        [memory.tensor("HWC", 0) for memory in dst],
        [memory.tensor("HWC", 0) for memory in src],
        per_image_params(case, sources),
    )
    for memory, pixels in zip(dst, wanted, strict=True):
        assert_same_bits(memory.read(), pixels)


@pytest.mark.parametrize("interp", [Interp.LINEAR, Interp.AREA], ids=lambda interp: interp.name)
def test_resize_of_mixed_sizes_into_one_tensor(device, interp):
    """For AREA the images need different methods: whole factors, fractions and growth."""
    images = [noise((*shape, 3)) for shape in [(48, 64), (72, 96), (50, 77), (9, 11), (24, 32)]]
    dst = upload(np.zeros((5, 24, 32, 3), np.uint8), device)
    cv.resize_into(dst, [upload(image, device) for image in images], interp)
    for image, result in zip(images, dst.numpy(), strict=True):
        assert_matches(result, expect("resize", image, {"size": (32, 24), "interp": interp}))


def test_tensor_with_parameters_for_each_image(device):
    batch, sizes = noise((3, 20, 30, 3)), [(3, 3), (9, 5), (1, 21)]
    results = cv.gaussian(upload(batch, device), kernel_size=sizes, sigma=(2, 2)).numpy()
    for image, size, result in zip(batch, sizes, results, strict=True):
        assert_matches(result, expect("gaussian", image, {"kernel_size": size, "sigma": (2, 2)}))


class TestCvCudaSignatures:
    """Positional calls with an ImageBatchVarShape and parameter tensors on the device."""

    @pytest.fixture(autouse=True)
    def _batch(self, device):
        self.device = device
        self.images = [noise((*shape, 3)) for shape in [(20, 30), (41, 17), (8, 8)]]
        self.src = cv.ImageBatchVarShape(5)
        self.src.pushback([cv.as_image(td.array(image, device=device)) for image in self.images])

    def tensor(self, values, dtype):
        values = np.array(values, dtype)
        return upload(values, self.device, "NC" if values.ndim == 2 else "N")

    def check(self, result, op, **each):
        assert isinstance(result, cv.ImageBatchVarShape)
        assert result.capacity == self.src.capacity
        for index, pixels in enumerate(download_images(result)):
            params = {name: values[index] for name, values in each.items()}
            assert_matches(pixels, expect(op, self.images[index], params), f"image {index}")

    def test_resize(self):
        sizes = [(10, 12), (40, 5), (8, 8)]
        result = cv.resize(self.src, sizes, Interp.CUBIC)
        self.check(result, "resize", size=sizes, interp=[Interp.CUBIC] * 3)

    def test_gaussian(self):
        sizes, sigmas = [(3, 3), (7, 5), (1, 9)], [(0.8, 0.8), (2.0, 1.0), (1.5, 0.0)]
        tensors = self.tensor(sizes, "int32"), self.tensor(sigmas, "float64")
        result = cv.gaussian(self.src, (9, 9), *tensors, Border.WRAP)
        self.check(result, "gaussian", kernel_size=sizes, sigma=sigmas, border=[Border.WRAP] * 3)

    def test_bilateral_filter(self):
        each = {"diameter": [3, 9, 0], "sigma_color": [30, 90, 200], "sigma_space": [1, 5, 2]}
        tensors = map(self.tensor, each.values(), ["int32", "float32", "float32"])
        result = cv.bilateral_filter(self.src, *tensors, border=Border.REFLECT)
        self.check(result, "bilateral_filter", **each, border=[Border.REFLECT] * 3)

    @pytest.mark.parametrize("codes", [[0, 1, -1], [[0], [1], [-1]]], ids=["N", "NC"])
    def test_flip(self, codes):
        self.check(cv.flip(self.src, self.tensor(codes, "int32")), "flip", flipCode=[0, 1, -1])

    def test_other_flip_codes_copy(self):
        results = download_images(cv.flip(self.src, self.tensor([2, -2, 7], "int32")))
        for result, image in zip(results, self.images, strict=True):
            assert_same_bits(result, image)
