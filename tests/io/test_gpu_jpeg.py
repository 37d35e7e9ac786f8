"""nvJPEG's pictures against Pillow's."""

import numpy as np
import pytest
from PIL import Image, ImageOps

import treadle as td
from treadle import io
from treadle.io._gpu_jpeg import decode_on_gpu


def picture(width, height, seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (5, 6, 3), np.uint8)
    return Image.fromarray(coarse).resize((width, height), Image.BICUBIC)


def assert_close(image, path):
    expected = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
    assert image.shape == expected.shape
    errors = np.abs(image.numpy().astype(int) - expected)
    assert errors.max() <= 8, path.name
    assert errors.mean() < 1, path.name


def on_gpu(paths, gpu, max_pixels=1 << 27):
    return decode_on_gpu(paths, td.get_device(gpu).ordinal, "RGB", max_pixels)


@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_plain_files_become_one_batch(gpu, tmp_path, subsampling):
    sizes = [(500, 375), (333, 501), (97, 64), (1921, 1080)]
    paths = [tmp_path / f"{index}.jpg" for index in range(len(sizes))]
    for path, size in zip(paths, sizes, strict=True):
        picture(*size).save(path, quality=92, subsampling=subsampling)
    batch = on_gpu(paths, gpu)
    assert isinstance(batch, td.cv.Tensor)
    for index, path in enumerate(paths):
        assert_close(batch._item(index), path)


def test_every_orientation_and_grey_are_decoded_there(gpu, tmp_path):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        picture(150, 101, orientation).save(tmp_path / f"{orientation}.JPG", exif=exif)
    picture(150, 101).convert("L").save(tmp_path / "grey.jpg")
    paths = sorted(tmp_path.iterdir())
    for image, path in zip(on_gpu(paths, gpu), paths, strict=True):
        assert_close(image, path)


def test_other_files_are_left_to_pillow_and_keep_their_places(gpu, tmp_path):
    image = picture(160, 120)
    image.save(tmp_path / "0 whole.jpg")
    image.convert("CMYK").save(tmp_path / "1 cmyk.jpg")
    image.save(tmp_path / "2 progressive.jpg", progressive=True)
    image.save(tmp_path / "3 rgb.jpg", keep_rgb=True)
    image.save(tmp_path / "4 png.jpg", "PNG")
    (tmp_path / "5 cut.jpg").write_bytes((tmp_path / "0 whole.jpg").read_bytes()[:-300])
    picture(300, 200).save(tmp_path / "6 large.jpg")
    picture(90, 70).save(tmp_path / "7 whole.jpg")
    Image.new("RGB", (1, 1), "red").save(tmp_path / "8 tiny.jpg")
    paths = sorted(tmp_path.iterdir())
    taken = [each is not None for each in on_gpu(paths[:8], gpu, 50_000)]
    assert taken == ["whole" in path.name for path in paths[:8]]

    failed = []
    (batch,) = io.read_batches(
        paths, 9, gpu, max_pixels=50_000, on_error=lambda path, _: failed.append(path)
    )
    assert failed == paths[5:7]
    for member, path in zip(batch, batch.paths, strict=True):
        assert_close(td.cv.as_tensor(member)[0], path)


def test_damage_in_one_file_harms_no_other(gpu, tmp_path):
    rng = np.random.default_rng(0)
    good, bad = tmp_path / "good.jpg", tmp_path / "bad.jpg"
    picture(200, 150).save(good)
    for _ in range(60):
        damaged = np.frombuffer(good.read_bytes(), np.uint8).copy()
        damaged[rng.integers(3, 900, 3)] = rng.integers(0, 256, 3)
        bad.write_bytes(damaged.tobytes())
        (batch,) = io.read_batches([bad, good], 2, gpu, on_error=lambda *_: None)
        assert_close(td.cv.as_tensor([*batch][-1])[0], good)
