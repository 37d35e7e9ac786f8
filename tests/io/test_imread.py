"""imread, against Pillow and OpenCV."""

import os
import pickle
import struct
import zlib

import cv2
import numpy as np
import pytest
from image_files import assert_decoded, noise, picture
from PIL import Image, ImageFile, ImageOps

from treadle import cv, io

pytestmark = pytest.mark.filterwarnings("error")

SUFFIXES = ["jpg", "png", "webp", "tif", "gif", "bmp", "ppm", "jp2", "avif"]


def by_pillow(path, mode="RGB"):
    with Image.open(path) as image:
        return ImageOps.exif_transpose(image).convert("RGBA").convert(mode)


def exif_with(orientation, endian="<"):
    exif = Image.Exif()
    exif.endian = endian
    exif[0x010F], exif[0x0112] = "A maker", orientation
    return exif.tobytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_format_is_known_by_its_contents(device, tmp_path, suffix):
    picture().save(path := tmp_path / f"a.{suffix}")
    expected = by_pillow(path)
    for name in ("wrong.jpg", "WRONG.PNG", "none", "写真 ü %d.jpg", os.fsdecode(b"\xff\xfe.png")):
        path = path.rename(tmp_path / name)
        image = io.imread(os.fsencode(path), device)
        assert (type(image), image.layout, image.device) == (cv.Tensor, "HWC", device)
        assert_decoded(image, expected, device, suffix == "jpg")


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_all_orientations(device, tmp_path, suffix):
    for orientation in range(1, 9):
        path = tmp_path / f"{orientation}.{suffix}"
        picture().save(path, exif=exif_with(orientation, "<>"[orientation % 2]))
        for mode in ("RGB", "L"):
            image = io.imread(path, device, mode=mode)
            assert image.shape[:2] == ((37, 22) if orientation > 4 else (22, 37))
            assert_decoded(image, by_pillow(path, mode), device, suffix == "jpg")


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_broken_exif_is_ignored(device, tmp_path, suffix):
    picture().save(path := tmp_path / f"a.{suffix}")
    expected, good = by_pillow(path), exif_with(6)
    far = good[:10] + b"\xff" * 4 + good[14:]
    for exif in (exif_with(0), exif_with(9), good[:9], good[:30], far, b"Exif\0\0nonsense"):
        picture().save(path, exif=exif)
        assert_decoded(io.imread(path, device), expected, device, suffix == "jpg")


@pytest.mark.parametrize(
    ("stored", "suffix", "options"),
    [
        ("L", "jpg", {}),
        ("CMYK", "jpg", {}),
        ("RGB", "jpg", {"progressive": True}),
        ("RGB", "jpg", {"keep_rgb": True}),
        ("RGB", "jpg", {"subsampling": 0, "restart_marker_blocks": 2}),
        ("RGB", "jpg", {"icc_profile": bytes(1_200_000)}),
        ("1", "png", {}),
        ("L", "png", {"transparency": 100}),
        ("LA", "png", {}),
        ("P", "png", {"transparency": bytes(range(200))}),
        ("P", "gif", {"transparency": 1}),
        ("RGBA", "png", {}),
        ("RGBA", "webp", {}),
        ("1", "tif", {"compression": "group4"}),
        ("CMYK", "tif", {"compression": "tiff_lzw"}),
        ("LAB", "tif", {}),
    ],
)
def test_each_stored_mode_in_each_mode(device, tmp_path, stored, suffix, options):
    source = picture().convert(stored)
    if stored in ("LA", "RGBA"):
        source.putalpha(picture(seed=1).convert("L"))
    source.save(path := tmp_path / f"a.{suffix}", **options)
    for mode in ("RGB", "RGBA", "L"):
        image = io.imread(path, device, mode=mode)
        assert_decoded(image, by_pillow(path, mode), device, suffix == "jpg")


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_a_large_file(tmp_path, suffix):
    Image.fromarray(noise((1401, 1501, 3))).save(path := tmp_path / f"a.{suffix}")
    assert path.stat().st_size > 1 << 20
    assert_decoded(io.imread(path, "cpu"), by_pillow(path))


def test_adobe_cmyk_is_not_a_negative(device, tmp_path):
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(path := tmp_path / "cyan.jpg")
    assert b"Adobe" in path.read_bytes()
    assert io.imread(path, device).numpy()[0, 0].tolist() == [0, 255, 255]


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_are_scaled(device, tmp_path, suffix, channels):
    values = noise((9, 11, channels), np.uint16)
    cv2.imwrite(path := str(tmp_path / f"a.{suffix}"), values[..., ::-1])
    assert np.abs(io.imread(path, device).numpy() - values / 257).max() < 1


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.float32([0, 0.2, 0.6, np.nan, np.inf, -np.inf]), [0, 51, 153, 0, 255, 0]),
        (np.float32([-100, 0, 400]), [0, 51, 255]),
        (np.float32([np.nan]), [0]),
        (np.int32([0, 257, 32896]), [0, 1, 128]),
        (np.int32([0, 200_000, 1_000_000]), [0, 51, 255]),
        (np.array([0, 0x1234, 0xFFFF], ">u2"), [0, 0x12, 255]),
    ],
)
def test_deep_tiffs_are_never_clipped(tmp_path, values, expected):
    Image.fromarray(values[None]).save(path := tmp_path / "a.tif")
    assert io.imread(path, "cpu", mode="L").numpy().ravel().tolist() == expected


def test_sixteen_bit_grey_keeps_its_transparent_value(tmp_path):
    Image.fromarray(np.uint16([[512, 513]])).save(path := tmp_path / "a.png", transparency=513)
    assert_decoded(io.imread(path, "cpu", mode="RGBA"), [[[2, 2, 2, 255], [2, 2, 2, 0]]])


@pytest.mark.parametrize("suffix", ["mpo", "gif", "png", "webp", "tif"])
def test_the_first_of_several_frames(device, tmp_path, suffix):
    picture().save(path := tmp_path / f"a.{suffix}", save_all=True, append_images=[picture(seed=1)])
    assert_decoded(io.imread(path, device), by_pillow(path), device, suffix == "mpo")


def test_padding_and_a_trailer_in_a_jpeg(device, tmp_path):
    picture().save(path := tmp_path / "a.jpg")
    expected = by_pillow(path)
    path.write_bytes(path.read_bytes().replace(b"\xff\xc0", b"\0\0\xff\xff\xc0") + bytes(3_000_000))
    assert_decoded(io.imread(path, device), expected, device, is_jpeg=True)


@pytest.mark.parametrize(
    ("suffix", "is_lenient"),
    # When it is lenient, Pillow does not pass on the JPEG 2000 decoder's errors.
    [(suffix, False) for suffix in SUFFIXES] + [(each, True) for each in SUFFIXES if each != "jp2"],
)
def test_truncated_files_are_errors(device, tmp_path, monkeypatch, suffix, is_lenient):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", is_lenient)
    Image.fromarray(noise((48, 64, 3))).save(path := tmp_path / f"a.{suffix}")
    data = path.read_bytes()
    for length in (0, 3, 20, 200, len(data) // 2, len(data) - 100):
        path.write_bytes(data[:length])
        with pytest.raises(io.DecodeError, match=path.name) as caught:
            io.imread(path, device)
        assert caught.value.path == path


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(5000)], ids=["end marker", "zeros"])
def test_a_jpeg_whose_loss_was_papered_over(tmp_path, ending):
    Image.fromarray(noise((48, 64, 3))).save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes()[:1500] + ending)
    with pytest.raises(io.DecodeError, match="truncated"):
        io.imread(path, "cpu")


def test_damaged_jpeg_headers_give_an_image_or_a_decode_error(tmp_path):
    picture().save(path := tmp_path / "a.jpg", exif=exif_with(6))
    data, random, refused = path.read_bytes(), np.random.default_rng(2), 0
    for _ in range(300):
        changed = bytearray(data)
        changed[random.integers(2, 300)] = random.choice([0, 1, 0xC0, 0xD9, 0xDA, 0xFF])
        path.write_bytes(changed)
        try:
            assert io.imread(path, "cpu", max_pixels=10_000).shape[2] == 3
        except io.DecodeError:
            refused += 1
    assert 0 < refused < 300


def test_what_is_not_an_image(device, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        io.imread(tmp_path / "absent.jpg", device)
    with pytest.raises(IsADirectoryError):
        io.imread(tmp_path, device)
    os.mkfifo(pipe := tmp_path / "pipe.jpg")
    with pytest.raises(io.DecodeError, match="regular file"):
        io.imread(pipe, device)
    picture().save(path := tmp_path / "postscript.jpg", "EPS")
    with pytest.raises(io.DecodeError, match="not an image") as caught:
        io.imread(path, device)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.path) == (io.DecodeError, str(caught.value), path)
    with pytest.raises(ValueError, match="mode"):
        io.imread(path, device, mode="BGR")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_pixel_limit_is_the_callers(device, tmp_path, monkeypatch, suffix):
    picture(40, 20).save(path := tmp_path / f"a.{suffix}")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert io.imread(path, device, max_pixels=800).shape == (20, 40, 3)
    with pytest.raises(io.DecodeError, match=r"40x20.*max_pixels=799"):
        io.imread(path, device, max_pixels=799)
    assert Image.MAX_IMAGE_PIXELS == 10


def test_huge_images_are_refused_from_their_headers(device, tmp_path):
    picture().save(jpeg := tmp_path / "a.jpg")
    jpeg.write_bytes(jpeg.read_bytes().replace(struct.pack(">HH", 22, 37), b"\xea\x60" * 2))
    picture().save(png := tmp_path / "a.png")
    data = bytearray(png.read_bytes())
    data[16:24] = struct.pack(">II", 60000, 60000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    png.write_bytes(data)
    for path in (jpeg, png):
        with pytest.raises(io.DecodeError, match="60000x60000"):
            io.imread(path, device)
