"""Whole programs, and what @fuse and explain do around them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle as td
import treadle.cv as cvcuda

IMAGE = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)


def assert_close(image, expected):
    assert np.abs(np.array(image, int) - expected).max() <= 1


def test_photo_program_written_for_cvcuda(device):
    arrays = np if device == "cpu" else pytest.importorskip("cupy")
    opencv = pytest.importorskip("cv2")
    photo = pytest.importorskip("skimage.data").astronaut()

    tensor = cvcuda.as_tensor(cvcuda.as_image(arrays.asarray(photo)))
    small = cvcuda.resize(tensor, (1, 244, 244, 3), cvcuda.Interp.CUBIC)
    middle = cvcuda.center_crop(small, [200, 200])
    blurred = cvcuda.gaussian(middle, [9, 9], [0.5, 0.5], cvcuda.Border.REFLECT)
    smooth = cvcuda.bilateral_filter(blurred, 40, 20, 20, cvcuda.Border.REFLECT)
    result = arrays.asarray(smooth.cuda())[0]

    assert (tensor.shape, smooth.shape) == ((1, 512, 512, 3), (1, 200, 200, 3))
    small, middle, blurred = (step.numpy()[0] for step in (small, middle, blurred))
    reflect = {"borderType": opencv.BORDER_REFLECT}
    opencv.ipp.setUseIPP(False)
    assert_close(small, opencv.resize(photo, (244, 244), interpolation=opencv.INTER_CUBIC))
    assert_array_equal(middle, small[22:222, 22:222])
    assert_array_equal(blurred, opencv.GaussianBlur(middle, (9, 9), 0.5, **reflect))
    assert_close(result.tolist(), opencv.bilateralFilter(blurred, 40, 20, 20, **reflect))


def test_looking_at_results_does_not_cut_a_chain(device):
    def chain(src, look):
        resized = cvcuda.resize(src, size=(8, 6))
        look(resized)
        return cvcuda.convertto(resized, np.float32)

    def look_at_tensor(t):
        return t.shape, t.ndim, t.dtype, t.layout, t.device, len(t), repr(t)

    def look_at_batch(b):
        return len(b), b.capacity, b.maxsize, b.uniqueformat, repr(b)

    image = td.array(IMAGE, device=device)
    for src, look in ((image, look_at_tensor), ([image, image[:9]], look_at_batch)):
        whole = td.explain(chain, src, look=id)
        assert "resize" in whole
        assert td.explain(chain, src, look=look) == whole
    assert td.explain(chain, image, cvcuda.Tensor.numpy) != td.explain(chain, image, id)


@pytest.mark.parametrize("run", [lambda fn: td.fuse(fn)(), td.explain])
def test_exception_ends_the_recording(run):
    def fails():
        cvcuda.flip(IMAGE, 0)
        raise KeyError

    with pytest.raises(KeyError):
        run(fails)
    source = IMAGE.copy()
    result = cvcuda.flip(source, 0)
    source[:] = 0
    assert_array_equal(result.numpy(), IMAGE[::-1])


def test_fuse_keeps_the_function_and_nests():
    @td.fuse
    def mirror(src, *, code):
        """Flips."""
        return cvcuda.flip(src, code)

    twice = td.fuse(lambda src: mirror(mirror(src, code=0), code=1))
    assert (mirror.__name__, mirror.__doc__) == ("mirror", "Flips.")
    assert_array_equal(twice(IMAGE).numpy(), IMAGE[::-1, ::-1])


def test_lazy_functions_are_refused():
    def generator():
        yield

    async def coroutine():
        pass

    for function in (generator, coroutine):
        for use in (td.fuse, td.explain):
            with pytest.raises(TypeError, match="generator or a coroutine"):
                use(function)
