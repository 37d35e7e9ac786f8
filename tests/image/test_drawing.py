"""`bndbox`, `boxblur` and `erase`."""

import numpy as np
import pytest

import treadle as td
import treadle.cv as cv
from treadle.cv import BlurBoxesI, BlurBoxI, BndBoxesI, BndBoxI

from . import drawing_reference
from .calls import download_images, upload
from .cases import NUMBERS
from .compare import assert_same_bits
from .samples import noise, value_range
from .views import ARRANGEMENTS, Guarded

LIMIT = 2**31 - 1
each_op = pytest.mark.parametrize("op", ["bndbox", "boxblur", "erase"])


def random_rect(rng, image):
    """Mostly in or across the image, but one number in eight is absurd."""
    height, width = image.shape[:2]
    usual = [rng.integers(-9, side + 5) for side in (width, height, width, height)]
    absurd = rng.choice([-LIMIT, LIMIT, LIMIT - 7, 1 << 24, 0], 4)
    return tuple(np.where(rng.random(4) < 1 / 8, absurd, usual).tolist())


def random_item(op, rng, image):
    def color():
        return (*rng.integers(0, 256, 3), rng.choice([0, 1, 90, 128, 254, 255, 255]))

    x, y, width, height = rect = random_rect(rng, image)
    if op == "bndbox":
        thickness = rng.choice([-1, 0, 1, 1, 2, 3, 8]) if rng.random() < 0.97 else LIMIT
        return BndBoxI(rect, thickness, color(), color())
    if op == "boxblur":
        return BlurBoxI(rect, rng.choice([-1, 0, 1, 2, 5, 9, 40, LIMIT]))
    values = rng.uniform(*value_range(image.dtype), image.shape[2]) * 1.2
    return (x, y), (width, height, int(rng.choice([15, 15, -1, 0, 1, 6, 9]))), values.tolist()


def arguments_of(op, lists):
    if op != "erase":
        return [(BndBoxesI if op == "bndbox" else BlurBoxesI)(lists)]
    # The images' areas are interleaved, and each image keeps its own order.
    ranked = [(k, -i, *area) for i, own in enumerate(lists) for k, area in enumerate(own)]
    _, images, *columns = zip(*sorted(ranked), strict=True) if ranked else [()] * 5
    return [*columns, [-image for image in images]]


def scene(op, images, most=6, seed=0):
    """The operator's arguments, and what it should make of each image."""
    rng = np.random.default_rng(seed)
    lists = [[random_item(op, rng, image) for _ in range(most)] for image in images]
    wanted = list(map(getattr(drawing_reference, op), images, lists))
    return arguments_of(op, lists), wanted


def draw_into(op, dst, src, arguments):
    assert getattr(cv, f"{op}_into")(dst, src, *arguments) is dst


def check_in_place(op, batch, device, kind="dense", **options):
    arguments, wanted = scene(op, batch, **options)
    memory = Guarded(batch, device, kind)
    draw_into(op, memory.tensor(), memory.tensor(), arguments)
    assert_same_bits(memory.read(), np.stack(wanted), f"{op} {options}")


@each_op
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_in_place(device, op, channels):
    shapes = [(1, 1), (3, 3), (2, 40), (33, 65), (150, 131)]
    for seed, shape in enumerate(shapes):
        check_in_place(op, noise((3, *shape, channels)), device, seed=seed)


@pytest.mark.exhaustive
@each_op
@pytest.mark.parametrize("kind", ARRANGEMENTS)
def test_strides(device, op, kind):
    check_in_place(op, noise((2, 40, 50, 3)), device, kind)


@each_op
def test_many_marks_on_one_image(device, op):
    check_in_place(op, noise((1, 30, 70, 4)), device, most=90)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_erase_types(device, dtype):
    check_in_place("erase", noise((2, 20, 45, 3), dtype), device)


@each_op
def test_new_result_and_other_destinations(device, op):
    batch = noise((2, 40, 50, 3))
    arguments, wanted = scene(op, batch)
    src = upload(batch, device)
    assert_same_bits(getattr(cv, op)(src, *arguments).numpy(), np.stack(wanted))
    assert_same_bits(src.numpy(), batch)

    canvas = noise((2, 41, 50, 3))
    canvas[:, :40] = batch
    memory = Guarded(canvas, device)
    draw_into(op, memory.tensor(index=np.s_[:, 1:]), memory.tensor(index=np.s_[:, :40]), arguments)
    assert_same_bits(memory.read()[:, 1:], np.stack(wanted), "overlapping")


@each_op
def test_planar_and_lone_images(device, op):
    image = noise((40, 50, 3))
    arguments, (wanted,) = scene(op, [image])
    planes = upload(np.moveaxis(image, 2, 0), device, "CHW")
    draw_into(op, planes, planes, arguments)
    assert_same_bits(np.moveaxis(planes.numpy(), 0, 2), wanted)


@each_op
def test_ragged(device, op):
    images = [noise((*shape, 3)) for shape in [(40, 50), (1, 1), (90, 17)]]
    arguments, wanted = scene(op, images)
    src = [upload(image, device) for image in images]
    copies = download_images(getattr(cv, op)(src, *arguments))
    draw_into(op, src, list(src), arguments)
    for copy, drawn, pixels in zip(copies, src, wanted, strict=True):
        assert_same_bits(copy, pixels)
        assert_same_bits(drawn.numpy(), pixels)


@each_op
def test_nothing_to_draw(device, op):
    for count in (0, 2):
        batch = noise((count, 9, 8, 3))
        result = getattr(cv, op)(upload(batch, device), *arguments_of(op, [[]] * count))
        assert_same_bits(result.numpy(), batch)
    assert len(getattr(cv, op)([], *arguments_of(op, []))) == 0


@pytest.mark.large
@pytest.mark.exhaustive
@each_op
def test_long_batch(device, op):
    distinct, order = noise((7, 4, 5, 3)), np.arange(70_000) % 7
    rng = np.random.default_rng(3)
    lists = [[random_item(op, rng, image)] for image in distinct]
    lists[6] = {
        "bndbox": [BndBoxI((0, 0, 4, 4), 1, (1, 2, 3))],
        "boxblur": [BlurBoxI((0, 0, 4, 4), 9)],
        "erase": [((1, 1), (2, 2, 7), [1, 2, 3])],
    }[op]
    wanted = np.stack(list(map(getattr(drawing_reference, op), distinct, lists)))
    batch = upload(distinct[order], device)
    draw_into(op, batch, batch, arguments_of(op, [lists[index] for index in order]))
    assert_same_bits(batch.numpy(), wanted[order])


@each_op
def test_fused(device, op):
    batch = noise((2, 40, 50, 3))
    arguments, _ = scene(op, batch)

    def program(src):
        before = cv.flip(src, 0)
        drawn = getattr(cv, op)(cv.flip(src, 0), *arguments)
        draw_into(op, src, src, arguments)
        pending = cv.flip(drawn, 0)
        draw_into(op, pending, pending, arguments)
        return before, pending, src

    results = [run(upload(batch, device)) for run in (program, td.fuse(program))]
    for plain, fused in zip(*results, strict=True):
        assert_same_bits(fused.numpy(), plain.numpy())
    assert f"{op} has a kernel of its own" in td.explain(program, upload(batch, device))


@each_op
def test_graph_replays(device, op):
    batch = noise((2, 40, 50, 3))
    arguments, wanted = scene(op, batch)
    src = upload(np.zeros_like(batch), device)
    with td.ScopedCapture(device) as capture:
        result = getattr(cv, op)(src, *arguments)
    del arguments
    td.copy(src, upload(batch, device))
    for _ in range(2):
        td.capture_launch(capture.graph)
        assert_same_bits(result.numpy(), np.stack(wanted))


def test_outline_and_fill_by_hand(device):
    image = upload(np.zeros((6, 7, 3), np.uint8), device)
    box = BndBoxI(box=(1, 1, 5, 4), thickness=1, borderColor=(9, 0, 0), fillColor=(8, 0, 0, 128))
    rows = cv.bndbox(image, bboxes=BndBoxesI(boxes=[[box]])).numpy()[..., 0]
    wanted = ["0000000", "0999990", "0944490", "0944490", "0999990", "0000000"]
    assert ["".join(map(str, row)) for row in rows] == wanted


def test_erase_takes_tensors_of_vectors(device):
    def vectors(values, dtype):
        with td.ScopedDevice(device):
            tensor = cv.Tensor((len(values),), dtype, "N")
        td.copy(tensor, upload(np.array(values, dtype.base), device))
        return tensor

    batch = noise((2, 9, 8, 3))
    result = cv.erase(
        upload(batch, device),
        anchor=vectors([(1, 2)], cv.Type._2S32),
        erasing=vectors([(3, 99, 5)], cv.Type._3S32),
        values=vectors([7, 8, 9], cv.Type.F32),
        imgIdx=vectors([1], cv.Type.S32),
    )
    batch[1, 2:, 1:4, ::2] = 7, 9
    assert_same_bits(result.numpy(), batch)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "float64"])
def test_erase_with_noise(device, dtype):
    def erased(device, dtype, seed):
        batch = upload(np.ones((2, 64, 70, 3), dtype), device)
        areas = [(0, 0)] * 2, [(64, 64, 3)] * 2, 0, [0, 1]
        return cv.erase_into(batch, batch, *areas, random=True, seed=seed).numpy()

    result = erased(device, dtype, 2**32 - 1)
    assert (result == erased("cpu", "uint8", 2**32 - 1)).all()
    assert (result[:, :, 64:] == 1).all()
    assert (result[..., 2] == 1).all()
    levels = result[:, :, :64, :2].astype(int)
    assert np.bincount(levels.ravel(), minlength=256).min() > 30
    other_seed = erased(device, dtype, 0)[:, :, :64, :2]
    for a, b in [levels, (levels, other_seed), levels.T, (levels[:, 1:], levels[:, :-1])]:
        assert np.mean(a == b) < 0.02


def test_refusals_leave_the_destination_alone(device):
    batch = noise((2, 9, 8, 3))
    src, dst = upload(batch, device), upload(np.ones_like(batch), device)
    area = [(0, 0)], [(3, 3, 7)]
    for error, text, op, arguments in [
        (RuntimeError, "each of 2 images, got 1", "bndbox", [BndBoxesI([[]])]),
        (TypeError, "takes a BlurBoxesI", "boxblur", [BndBoxesI([[], []])]),
        (RuntimeError, "imgIdx names image 2", "erase", [*area, 0, [2]]),
        (RuntimeError, "imgIdx names image -1", "erase", [*area, 0, [-1]]),
        (RuntimeError, "values must have 3 numbers", "erase", [*area, [1, 2], [0]]),
        (RuntimeError, "anchor must have 2 numbers", "erase", [*area, 0, [0, 1]]),
        (RuntimeError, "anchor must hold integers", "erase", [[(np.nan, 0)], area[1], 0, [0]]),
    ]:
        with pytest.raises(error, match=f"{op}.*{text}"):
            draw_into(op, dst, src, arguments)
    assert (dst.numpy() == 1).all()
    with pytest.raises(RuntimeError, match="bndbox: src must be uint8"):
        cv.bndbox(batch.astype(np.float32), BndBoxesI([[], []]))
    batch.flags.writeable = False
    with pytest.raises(RuntimeError, match="read-only"):
        cv.erase_into(batch, batch, *area, 0, [0])


def test_box_classes_check_their_arguments():
    assert BlurBoxI(cv.RectI(-(10**30), 2, 10**30, 4), 3).box == (-LIMIT, 2, LIMIT, 4)
    with pytest.raises(ValueError, match="borderColor"):
        BndBoxI((0, 0, 1, 1), 1, (0, 0, 256))
    with pytest.raises(ValueError, match="x, y, width, height"):
        BlurBoxI((0, 0, 1), 1)
    with pytest.raises(TypeError, match="a list of BlurBoxI for each image"):
        BlurBoxesI([BlurBoxI((0, 0, 1, 1), 1)])
