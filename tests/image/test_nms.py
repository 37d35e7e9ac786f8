"""Non-maximum suppression, against a NumPy model and OpenCV."""

import cv2
import numpy as np
import pytest

import treadle as td
import treadle.cv as cv

from .calls import upload
from .compare import assert_same_bits

each_rule = pytest.mark.parametrize("greedy", [True, False], ids=["greedy", "pairs"])


def model(boxes, scores, score_threshold, iou_threshold, greedy):
    boxes, scores = boxes.astype(np.float32), scores.astype(np.float32)
    with np.errstate(all="ignore"):
        low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
        areas = np.where((high > low).all(1), (high - low).prod(1), 0)
        keep = scores >= np.float32(score_threshold)
        order = np.lexsort(
            (np.arange(len(boxes)), np.zeros_like(areas) if greedy else -areas, -scores)
        )
        order = order[keep[order]]
        for rank, best in enumerate(order):
            if keep[best] or not greedy:
                rest = order[rank + 1 :]
                sides = np.minimum(high[rest], high[best]) - np.maximum(low[rest], low[best])
                common = sides.clip(0).prod(1)
                ratio = common / (areas[rest] + areas[best] - common)
                keep[rest[ratio > np.float32(iou_threshold)]] = False
    return keep.astype(np.uint8)


def crowd(shape, dtype="float32", seed=0):
    """Boxes that often overlap, with scores that often tie."""
    rng = np.random.default_rng([seed, *shape])
    corners = rng.uniform(-20, 4 * shape[-1] ** 0.5, (*shape, 2))
    boxes = np.concatenate([corners, rng.uniform(8, 30, (*shape, 2))], -1)
    return boxes.astype(dtype), (rng.integers(-20, 100, shape) / 100).astype(np.float32)


def check(device, boxes, scores, *thresholds, greedy=True):
    keep = cv.nms(upload(boxes, device), upload(scores, device), *thresholds, greedy=greedy)
    wanted = [model(*pair, *thresholds, greedy) for pair in zip(boxes, scores, strict=True)]
    assert_same_bits(keep.numpy(), np.stack(wanted), f"{boxes.shape} {thresholds}")


@each_rule
def test_known_answers(device, greedy):
    def keep(boxes, scores):
        arrays = upload(np.int16([boxes]), device), upload(np.float32([scores]), device)
        return cv.nms(*arrays, iou_threshold=0.5, greedy=greedy).numpy()[0].tolist()

    assert keep([(0, 0, 10, 10)] * 2, [0.5, 0.5]) == [1, 0]
    assert keep([(x, 0, 10, 10) for x in (0, 3, 6)], [0.9, 0.8, 0.7]) == [1, 0, greedy]
    assert keep([(0, 0, 10, 10), (0, 0, 10, 11)], [0.5, 0.5]) == [greedy, not greedy]
    assert keep([(0, 0, 10, 10), (0, 0, 10, 5), (50, 0, 9, 9)], [0.9, 0.8, 0]) == [1, 1, 0]


@each_rule
@pytest.mark.parametrize("count", [1, 2, 31, 33, 130])
def test_counts(device, count, greedy):
    for thresholds in [(0.3, 0.4), (-1, 0.1), (0.5, 0), (0, 1), (2, 0.5)]:
        check(device, *crowd((2, count)), *thresholds, greedy=greedy)


def test_more_candidates_than_a_block_holds(device):
    check(device, *crowd((1, 2700)), -0.1, 0.3)


@each_rule
@pytest.mark.parametrize("dtype", ["int16", "int32", "float16", "float64"])
def test_types(device, dtype, greedy):
    boxes, scores = crowd((2, 90), dtype)
    check(device, boxes, (100 * scores).astype(dtype), 10, 0.3, greedy=greedy)


@each_rule
def test_absurd_boxes_and_scores(device, greedy):
    boxes, scores = crowd((3, 120))
    rng = np.random.default_rng(0)
    for array in (boxes, scores):
        odd = rng.random(array.shape) < 0.1
        array[odd] = rng.choice([np.nan, np.inf, -np.inf, 3e38, -9, 0, -0.0], odd.sum())
    check(device, boxes, scores, -1, 0.2, greedy=greedy)


def test_agrees_with_opencv(device):
    boxes, scores = crowd((400,), "int16")
    keep = cv.nms(upload(boxes, device), upload(scores, device), 0.205, 0.4375).numpy()
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), 0.205, 0.4375)
    assert np.flatnonzero(keep).tolist() == sorted(kept)


def test_columns_of_one_array_and_a_strided_mask(device):
    boxes, scores = crowd((2, 50))
    rows = cv.as_tensor(upload(np.concatenate([boxes, scores[..., None]], 2), device))
    canvas = cv.as_tensor(upload(np.full((2, 100), 7, np.uint8), device))
    cv.nms_into(canvas[:, ::2], rows[:, :, :4], rows[:, :, 4:], 0.1, 0.3)
    wanted = np.full((2, 100), 7, np.uint8)
    wanted[:, ::2] = cv.nms(boxes, scores, 0.1, 0.3).numpy()
    assert_same_bits(canvas.numpy(), wanted)


@pytest.mark.parametrize("shape", [(0, 5), (2, 0)])
def test_empty(device, shape):
    boxes, scores = crowd(shape)
    assert cv.nms(upload(boxes, device), upload(scores, device)).shape == shape


@pytest.mark.large
@pytest.mark.exhaustive
@each_rule
def test_long_batch(device, greedy):
    (boxes, scores), order = crowd((7, 5)), np.arange(70_000) % 7
    arrays = upload(boxes[order], device), upload(scores[order], device)
    wanted = cv.nms(boxes, scores, 0.1, 0.1, greedy=greedy).numpy()[order]
    assert_same_bits(cv.nms(*arrays, 0.1, 0.1, greedy=greedy).numpy(), wanted)


def test_graph_replays(device):
    arrays = [upload(array, device) for array in crowd((2, 50))]
    with td.ScopedCapture(device) as capture:
        keep = cv.nms(*arrays, 0.1, 0.3)
    for seed in (1, 2):
        latest = crowd((2, 50), seed=seed)
        for array, values in zip(arrays, latest, strict=True):
            td.copy(array, upload(values, device))
        td.capture_launch(capture.graph)
        assert_same_bits(keep.numpy(), cv.nms(*latest, 0.1, 0.3).numpy())


def test_refusals():
    boxes, scores = crowd((2, 5))
    for text, arguments in [
        ("src must have shape", (boxes[..., :3], scores)),
        ("src must be int16", (boxes.astype(np.uint8), scores)),
        (r"scores must have shape \(2, 5\)", (boxes, scores[:, :4])),
        ("scores must be int16", (boxes, scores > 0)),
        ("iou_threshold must be from 0 to 1", (boxes, scores, 0, 1.5)),
    ]:
        with pytest.raises(RuntimeError, match=f"nms: {text}"):
            cv.nms(*arguments)
    for text, dst in [("have shape", np.ones((2, 4), np.uint8)), ("be uint8", np.ones((2, 5)))]:
        with pytest.raises(RuntimeError, match=f"nms: dst must {text}"):
            cv.nms_into(dst, boxes, scores)
        assert (dst == 1).all()
