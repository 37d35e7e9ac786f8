"""Tensor, Image, the batches, and the names that go with them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treadle as td
from treadle import cv

RGB = np.arange(90, dtype=np.uint8).reshape(5, 6, 3)


@pytest.fixture
def current(device):
    with td.ScopedDevice(device):
        yield device


def test_both_forms_of_tensor(current):
    tensor = cv.Tensor((5, 6, 3), cv.Type.F32, cv.TensorLayout.HWC)
    assert (tensor.shape, tensor.dtype, tensor.layout) == ((5, 6, 3), np.float32, "HWC")
    assert tensor.device == current
    assert cv.Tensor((2,), np.uint8).layout is None
    grey = cv.Tensor(2, (6, 5), cv.Format.U8)
    planar = cv.Tensor(nimages=2, imgsize=(6, 5), format=cv.Format.RGBf32p)
    assert (grey.shape, grey.layout) == ((2, 5, 6, 1), "NHWC")
    assert (planar.shape, planar.layout) == ((2, 3, 5, 6), "NCHW")
    with pytest.raises(RuntimeError, match="subsampled"):
        cv.Tensor(2, (6, 4), cv.Format.NV12)
    with pytest.raises(RuntimeError, match="layout"):
        cv.Tensor((5, 6), np.uint8, "HWC")


@pytest.mark.parametrize(
    ("shape", "layout", "rowalign", "strides"),
    [
        ((2, 5, 6, 3), "NHWC", 64, (320, 64, 6, 2)),
        ((3, 5, 6), "CHW", 16, (80, 16, 2)),
        ((5, 6, 3), "HWC", 1, (36, 6, 2)),
    ],
)
def test_rowalign_pads_rows(current, shape, layout, rowalign, strides):
    assert td.from_dlpack(cv.Tensor(shape, np.uint16, layout, rowalign)).strides == strides


def test_vector_tensor_is_a_parameter(current):
    sizes = cv.Tensor((2,), cv.Type._2S32, "N")
    assert (sizes.shape, sizes.ndim, sizes.dtype, sizes.layout) == ((2,), 1, cv.Type._2S32, "N")
    td.copy(sizes, td.array([[4, 3], [2, 5]], int))
    assert [image.size for image in cv.resize([RGB, RGB], sizes)] == [(4, 3), (2, 5)]
    assert sizes[1].numpy().tolist() == [2, 5]
    assert sizes.reshape((1, 2), "NC").shape == (1, 2)


def test_tensor_views_keep_their_labels():
    tensor = cv.as_tensor(RGB, "HWC")
    assert (tensor[..., 0].layout, tensor[1:].layout) == ("HW", "HWC")
    view = cv.reshape(tensor, (1, 5, 6, 3), "NHWC")
    assert view.layout == cv.TensorLayout("NHWC")
    assert np.shares_memory(view.numpy(), RGB)
    assert tensor.reshape((-1,)).layout is None


def test_cuda_uploads_or_gives_the_host_buffer():
    buffer = cv.as_tensor(RGB.astype(np.float32)).cuda()
    assert buffer.strides == (18, 3, 1)
    assert buffer.device.is_cuda == td.is_cuda_available()
    assert_array_equal(np.asarray(buffer), RGB)
    assert_array_equal(cv.flip(buffer, 0).numpy(), RGB[::-1])


def test_interface_of_a_buffer_can_be_edited(gpu):
    buffer = cv.as_tensor(RGB).cuda()
    buffer.__cuda_array_interface__["shape"] = (90,)
    assert buffer.__cuda_array_interface__["shape"] == (90,)


@pytest.mark.parametrize(
    ("buffer", "format", "tensor_shape", "layout"),
    [
        (RGB, cv.Format.RGB8, (1, 5, 6, 3), "NHWC"),
        (RGB[..., 0], cv.Format.U8, (1, 1, 5, 6), "NCHW"),
        (RGB[..., :1], cv.Format.U8, (1, 1, 5, 6), "NCHW"),
        (RGB[..., :2].astype("f4"), cv.Format._2F32, (1, 5, 6, 2), "NHWC"),
        (RGB.transpose(2, 0, 1), cv.Format.RGB8p, (1, 3, 5, 6), "NCHW"),
    ],
)
def test_image_formats_are_inferred(buffer, format, tensor_shape, layout):
    image = cv.as_image(buffer)
    assert (image.format, image.size) == (format, (6, 5))
    assert_array_equal(image.cpu(), buffer, strict=True)
    tensor = cv.as_tensor(image)
    assert (tensor.shape, tensor.layout) == (tensor_shape, layout)
    assert np.shares_memory(tensor.numpy(), buffer)


def test_image_without_a_named_format():
    image = cv.as_image(RGB.astype(np.uint16))
    assert (image.format.channels, image.format.planes) == (3, 1)
    assert cv.Image.zeros((2, 4), image.format).cpu().dtype == np.uint16


@pytest.mark.parametrize(
    ("buffer", "format"),
    [
        (RGB, cv.Format.RGBA8),
        (RGB, cv.RGBf32),
        (RGB[0, 0], cv.NONE),
        (np.zeros((5, 5, 5)), cv.NONE),
    ],
)
def test_unfit_buffer_is_refused(buffer, format):
    with pytest.raises(ValueError, match="got"):
        cv.as_image(buffer, format)


def test_image_copies_its_buffer(current):
    source = RGB.copy()
    image = cv.Image(source, cv.Format.BGR8, rowalign=32)
    source[:] = 0
    assert image.format is cv.Format.BGR8
    assert_array_equal(image.cpu(), RGB)
    assert_array_equal(np.asarray(image), RGB)
    assert image.cpu("NHWC").shape == (1, 5, 6, 3)
    with pytest.raises(RuntimeError, match="reorder"):
        image.cpu("CHW")
    assert cv.Image((6, 5), cv.Format.F32).cuda().shape == (5, 6)


def test_images_from_planes(current):
    assert_array_equal(cv.Image([*RGB.transpose(2, 0, 1)]).cpu(), RGB.transpose(2, 0, 1))
    luma, chroma = RGB[:4, :, 0], RGB[:2, :3, :2]
    image = cv.Image([luma, chroma])
    assert (image.format, image.format.planes, image.size) == (cv.Format.NV12_ER, 2, (6, 4))
    assert [plane.shape for plane in image.cpu()] == [(4, 6, 1), (2, 3, 2)]
    assert_array_equal(image.cpu()[1], chroma)
    with pytest.raises(RuntimeError, match="subsampled"):
        cv.as_tensor(image)


def test_image_batch_grows_and_shrinks():
    batch = cv.ImageBatchVarShape(3)
    assert (len(batch), batch.maxsize, batch.uniqueformat) == (0, (0, 0), None)
    batch.pushback([cv.as_image(RGB[:2]), cv.as_image(RGB[:, :3])])
    assert (batch.maxsize, batch.uniqueformat) == ((6, 5), cv.Format.RGB8)
    assert len(cv.flip(batch, 0)) == 2
    batch.pushback(cv.as_image(RGB, cv.Format.BGR8))
    assert (len(cv.flip(batch, 0)), batch.uniqueformat) == (3, None)
    with pytest.raises(RuntimeError, match="capacity 3"):
        batch.pushback(cv.as_image(RGB))
    batch.popback(2)
    assert [image.size for image in cv.flip(batch, 0)] == [(6, 2)]
    batch.clear()
    with pytest.raises(RuntimeError, match="popback"):
        batch.popback()


def test_ragged_result_is_a_whole_batch(current):
    batch = cv.ImageBatchVarShape(4)
    batch.pushback([cv.Image(RGB, cv.Format.BGR8), cv.Image(RGB[:2], cv.Format.BGR8)])
    result = cv.flip(cv.flip(batch, 0), 1)
    assert (result.capacity, result.maxsize, result.uniqueformat) == (4, (6, 5), cv.Format.BGR8)
    assert cv.convertto(result, np.float32).uniqueformat.channels == 3
    result = pickle.loads(pickle.dumps(result))
    result.popback()
    (image,) = cv.flip(result, -1)
    assert_array_equal(image.cpu(), RGB)


def test_tensor_batch():
    batch = cv.as_tensors([RGB, RGB[:2]], "HWC")
    assert (batch.capacity, batch.ndim, batch.dtype, batch.layout) == (2, 3, np.uint8, "HWC")
    batch[0] = cv.as_tensor(RGB[:1], "HWC")
    assert [image.height for image in cv.flip(batch, 0)] == [1, 2]
    with pytest.raises(IndexError):
        batch[-1]
    with pytest.raises(RuntimeError, match="layout"):
        batch[0] = cv.as_tensor(RGB)
    batch.clear()
    assert (batch.ndim, batch.dtype, batch.layout) == (-1, None, None)


def test_enums_have_the_values_that_programs_expect():
    assert cv.Interp.LINEAR | cv.Interp.WARP_INVERSE_MAP == cv.Interp.HAMMING == 17
    assert (cv.Interp.NEAREST_FLOOR, cv.ThresholdType.OTSU, cv.Border.REFLECT101) == (6, 32, 4)
    assert cv.CONNECTIVITY_8_2D is cv.ConnectivityType.CONNECTIVITY_8_2D
    assert cv.Format.Y8 is not cv.Format.U8
    opencv = pytest.importorskip("cv2")
    for name, code in cv.ColorConversion.__members__.items():
        assert code > 138 or getattr(opencv, f"COLOR_{name}") == code


def test_enums_agree_with_the_c_tables():
    for operator in cv._tables.read_operators():
        for param in operator.params:
            for name, value in param.choices:
                members = getattr(cv, param.enum_name)
                assert sum(int(getattr(members, part, 0)) for part in name.split(" + ")) == value
