"""imwrite, read back by Pillow and OpenCV, and the replacement of files."""

import errno
import os
import resource
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from image_files import noise, picture
from PIL import Image

import treadle as td
from treadle import cv, io
from treadle._files import replacing


def written(path, image, **options):
    io.imwrite(path, image, **options)
    with Image.open(path) as result:
        return np.asarray(result)


@pytest.mark.parametrize("suffix", ["png", "TIF", "jp2", "j2k"])
def test_lossless_formats_keep_every_channel(device, tmp_path, suffix):
    for shape in [(5, 7), (5, 7, 1), (5, 7, 2), (5, 7, 3), (1, 5, 7, 4)]:
        values = noise(shape)
        result = written(tmp_path / f"ü 写.{suffix}", td.array(values, device=device))
        np.testing.assert_array_equal(result, values.squeeze())


@pytest.mark.parametrize("suffix", ["JPG", "webp", "avif", "gif", "bmp", "ppm"])
def test_other_formats_keep_the_colours(tmp_path, suffix):
    rgba = picture()
    rgba.putalpha(200)
    io.imwrite(path := tmp_path / f"a.{suffix}", np.asarray(rgba))
    with Image.open(path) as result:
        assert result.format == Image.registered_extensions()[path.suffix.lower()]
        assert (result.mode == "RGBA") == (suffix in ("webp", "avif"))
        assert np.abs(np.asarray(result.convert("RGB"), int) - picture()).mean() < 3


def test_quality_is_pillows(tmp_path):
    picture().save(expected := tmp_path / "expected.jpg", quality=30)
    io.imwrite(path := tmp_path / "a.jpg", np.asarray(picture()), quality=30)
    assert path.read_bytes() == expected.read_bytes()


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_sixteen_bit_png(device, tmp_path, channels):
    values = noise((6, 5, channels), np.uint16)
    io.imwrite(path := str(tmp_path / "a.png"), td.array(values, device=device))
    result = np.atleast_3d(cv2.imread(path, cv2.IMREAD_UNCHANGED))
    np.testing.assert_array_equal(
        result[..., [2, 1, 0, 3][:channels] if channels > 1 else [0]], values
    )


def test_containers_and_views(device, tmp_path):
    values, path = noise((6, 8, 3)), tmp_path / "a.png"
    planes = td.array(values.transpose(2, 0, 1), device=device)
    for image in (cv.as_image(td.array(values, device=device)), cv.as_tensor(planes, "CHW")):
        np.testing.assert_array_equal(written(path, image), values)
    np.testing.assert_array_equal(written(path, values[::-2, 1:, ::-1]), values[::-2, 1:, ::-1])


@pytest.mark.parametrize(
    ("name", "image", "options", "message"),
    [
        ("a.png", np.zeros((2, 2), np.float32), {}, "float32.*convertto"),
        ("a.jpg", np.zeros((2, 2), np.uint16), {}, "only to PNG"),
        ("a.png", np.zeros((3, 8, 8), np.uint8), {}, r"\(3, 8, 8\)"),
        ("a.png", np.zeros((2, 8, 8, 3), np.uint8), {}, "shape"),
        ("a.png", np.zeros((0, 8), np.uint8), {}, "shape"),
        ("a.jpg", np.zeros((1, 70_000), np.uint8), {}, "65500"),
        ("a.jpg", np.zeros((2, 2), np.uint8), {"quality": 101}, "quality"),
        ("a.eps", np.zeros((2, 2), np.uint8), {}, r"\.png"),
        ("png", np.zeros((2, 2), np.uint8), {}, "must end in"),
    ],
)
def test_refusals_write_nothing(tmp_path, name, image, options, message):
    with pytest.raises(ValueError, match=message):
        io.imwrite(tmp_path / name, image, **options)
    assert not list(tmp_path.iterdir())


@contextmanager
def files_limited_to(length):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (length, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp"])
def test_a_full_disk_keeps_the_earlier_file(tmp_path, suffix):
    io.imwrite(path := tmp_path / f"a.{suffix}", noise((64, 64, 3)))
    length = path.stat().st_size
    path.write_bytes(b"earlier")
    for target in (path, tmp_path / f"new.{suffix}"):
        with pytest.raises(OSError, match=target.name) as caught, files_limited_to(length - 1):
            io.imwrite(target, noise((64, 64, 3)))
        assert caught.value.errno == errno.EFBIG
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"earlier")


def test_an_interrupt_keeps_the_earlier_file(tmp_path):
    def write_half():
        with replacing(path) as temporary:
            assert (temporary.parent, temporary.name[0], temporary.suffix) == (
                tmp_path,
                ".",
                ".png",
            )
            temporary.write_bytes(b"half")
            raise KeyboardInterrupt

    (path := tmp_path / "a.PNG").write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"earlier")


def test_permissions_links_and_long_names(tmp_path):
    (ordinary := tmp_path / "ordinary").touch()
    io.imwrite(path := tmp_path / ("n" * 251 + ".png"), noise((2, 2)))
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    (link := tmp_path / "link.png").symlink_to(path)
    assert written(link, noise((3, 3))).shape == (3, 3)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o640)


def test_targets_that_cannot_be_replaced(tmp_path):
    (tmp_path / "folder.png").mkdir()
    os.mkfifo(tmp_path / "pipe.png")
    for name in ("folder.png", "pipe.png", "absent/a.png"):
        with pytest.raises(OSError, match=name):
            io.imwrite(tmp_path / name, noise((2, 2)))
    assert len(list(tmp_path.iterdir())) == 2
