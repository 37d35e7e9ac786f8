"""Whole programs and classic kernels, against NumPy."""

import numpy as np
import pytest
import skimage.data
from PIL import Image
from raw_sources import ALGORITHMS, kernel, module, run_program

import treadle as td
import treadle.cuda.driver as cuda
import treadle.cv as cv

pytestmark = pytest.mark.usefixtures("on_device")

NEGATIVE = '''
import treadle.cuda.autoinit
import treadle.cuda.driver as cuda
from treadle.cuda.compiler import SourceModule
import numpy as np
from PIL import Image

module = SourceModule("""
__global__ void negate(unsigned char *pixels, int height, int width)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y;     // 行
    int column = blockIdx.x * blockDim.x + threadIdx.x;  // 列
    pixels[row * height + column] = 255 - pixels[row * height + column];
}
""")
pixels = np.array(Image.open("grey.png"), np.uint8)
height, width = pixels.shape
module.get_function("negate")(
    cuda.InOut(pixels), np.int32(height), np.int32(width), block=(512, 1, 1), grid=(512, 1, 1)
)
Image.fromarray(pixels).save("negative.png")
'''


def test_a_program_inverts_a_photograph(device, tmp_path):
    Image.fromarray(skimage.data.camera()).save(tmp_path / "grey.png")
    assert run_program(NEGATIVE, tmp_path, TREADLE_DEVICE=device).stderr == ""
    with Image.open(tmp_path / "negative.png") as negative:
        np.testing.assert_array_equal(negative, 255 - skimage.data.camera())


def test_tiled_matrix_product():
    random = np.random.default_rng(0)
    a, b = random.random((70, 45), np.float32), random.random((45, 33), np.float32)
    c = np.empty((70, 33), np.float32)
    kernel("multiply")(
        cuda.Out(c), cuda.In(a), cuda.In(b), 70, 45, 33, block=(16, 16, 1), grid=(3, 5)
    )
    np.testing.assert_allclose(c, a @ b, rtol=1e-5)


def test_reduction_in_dynamic_shared_memory():
    x = np.random.default_rng(1).integers(-(2**31), 2**31, 10_000, np.int32)
    sums = np.empty(40, np.int64)
    kernel("block_sums")(
        cuda.Out(sums), cuda.In(x), x.size, block=(256, 1, 1), grid=(40, 1), shared=256 * 8
    )
    np.testing.assert_array_equal(sums, np.add.reduceat(x, range(0, x.size, 256), dtype=np.int64))


def test_shuffle_scan():
    x = np.random.default_rng(2).integers(-99, 99, (5, 256), np.int32)
    expected = x.cumsum(axis=1)
    kernel("scan_rows")(cuda.InOut(x), block=(256, 1, 1), grid=(5,))
    np.testing.assert_array_equal(x, expected)


def test_atomic_histogram():
    photo = skimage.data.camera()
    counts = td.zeros(256, dtype=np.uint32)
    kernel("histogram")(counts, td.array(photo), photo.size, block=(128, 1, 1), grid=(32, 1))
    np.testing.assert_array_equal(counts.numpy(), np.bincount(photo.ravel(), minlength=256))


@pytest.mark.parametrize("wrap", [lambda body: body, td.fuse], ids=["bare", "fused"])
def test_a_kernel_between_image_operators(wrap):
    photo = skimage.data.camera()

    def steps(src):
        mirrored = cv.flip(src, 1)
        before = cv.flip(mirrored, 0)
        kernel("invert")(mirrored, block=(512, 1, 1), grid=(512, 1))
        return before, cv.flip(mirrored, 0)

    before, after = wrap(steps)(td.array(photo))
    np.testing.assert_array_equal(before.numpy(), photo[::-1, ::-1])
    np.testing.assert_array_equal(after.numpy(), 255 - photo[::-1, ::-1])


def test_arrays_are_ordered_across_streams():
    pixels = td.zeros(1 << 20, dtype=np.uint8)
    for stream in (td.Stream(), cuda.Stream(), td.Stream()):
        kernel("invert")(pixels, block=(256, 1, 1), grid=(4096, 1), stream=stream)
    assert (pixels.numpy() == 255).all()


def test_constant_and_device_variables():
    weights, nbytes = module(ALGORITHMS).get_global("weights")
    launches, _ = module(ALGORITHMS).get_global("launches")
    cuda.memcpy_htod(weights, np.float32([1, 2, 3]))
    cuda.memcpy_htod(launches, np.int32(6))
    x = np.full(3, 2, np.float32)
    kernel("weigh")(cuda.InOut(x), block=(3, 1, 1))
    assert (nbytes, x.tolist(), cuda.from_device(launches, 1, np.int32)[0]) == (12, [2, 4, 6], 7)


def test_torch_tensors_pass_directly(device):
    torch = pytest.importorskip("torch")
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("this torch cannot use the GPU")
    y = torch.ones(4, device=device)
    kernel("saxpy")(y, torch.arange(4.0, device=device), 2, block=(4, 1, 1), stream=td.Stream())
    assert y.tolist() == [1, 3, 5, 7]
    with pytest.raises(TypeError, match="float32, got float64"):
        kernel("saxpy")(y, y.double(), 2, block=(4, 1, 1))


def test_cupy_arrays_pass_directly(device):
    if device == "cpu":
        pytest.skip("CuPy's arrays are on a GPU")
    cupy = pytest.importorskip("cupy")
    y = cupy.asarray(np.ones(4, np.float32))
    kernel("saxpy")(y, y, 2, block=(4, 1, 1))
    assert y.get().tolist() == [3, 3, 3, 3]
