"""Recovers the rotation and shift between two photographs, by gradient descent through a warp."""

import argparse
import math

import numpy as np
from PIL import Image
from skimage import data

import treadle as td
import treadle.cv as cv

SIDE = 256
MARGIN = 48  # pixels of each edge that are not compared, as the other photograph may lack them
CENTRE = (SIDE - 1) / 2
# Blur widens the valley around the answer, so it starts strong. (sigma, steps, step in pixels)
SCHEDULE = ((8.0, 40, 1.0), (3.0, 30, 0.3), (1.0, 40, 0.05))


@td.kernel
def make_matrix(pose: td.array[float], matrix: td.array2d[float]) -> None:
    """The pose is a turn about the centre, as an arc at the image's edge, and then a shift."""
    cosine, sine = td.cos(pose[0] / CENTRE), td.sin(pose[0] / CENTRE)
    matrix[0, 0] = cosine
    matrix[0, 1] = sine
    matrix[0, 2] = CENTRE * (1.0 - cosine - sine) + pose[1]
    matrix[1, 0] = -sine
    matrix[1, 1] = cosine
    matrix[1, 2] = CENTRE * (1.0 - cosine + sine) + pose[2]


@td.kernel
def compare(a: td.array2d[float], b: td.array2d[float], loss: td.array[float]) -> None:
    y, x = td.tid()
    difference = a[y + MARGIN, x + MARGIN] - b[y + MARGIN, x + MARGIN]
    loss[0] += difference * difference


def recover(first: td.array, second: td.array) -> tuple[float, float, float]:
    """The degrees and the shift that take the first grey image to the second."""
    pose = td.zeros(3, requires_grad=True)
    for sigma, steps, rate in SCHEDULE:
        moving, fixed = (cv.gaussian(x, 0, sigma, cv.Border.REFLECT) for x in (first, second))
        optimizer = td.optim.Adam([pose], lr=rate, betas=(0.7, 0.999))
        for _ in range(steps):
            matrix = td.zeros((2, 3), requires_grad=True)
            loss = td.zeros(1, requires_grad=True)
            with td.Tape() as tape:
                td.launch(make_matrix, 1, [pose, matrix])
                warped = cv.warp_affine(moving, matrix, cv.Interp.LINEAR)
                td.launch(compare, (SIDE - 2 * MARGIN,) * 2, [warped, fixed, loss])
            tape.backward(loss)
            optimizer.step([tape.gradients[pose]])
            tape.reset()
    arc, x, y = pose.list()
    return math.degrees(arc / CENTRE), x, y


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", help="(default: scikit-image's astronaut)")
    parser.add_argument("--degrees", type=float, default=11.3)
    parser.add_argument("--shift", type=float, nargs=2, default=(7.6, -4.2))
    arguments = parser.parse_args()
    original = Image.open(arguments.photo) if arguments.photo else Image.fromarray(data.astronaut())

    # Pillow makes the second photograph, and each gets noise of its own.
    first = original.convert("F").resize((SIDE, SIDE))
    second = first.rotate(arguments.degrees, Image.Resampling.BICUBIC, translate=arguments.shift)
    noise = np.random.default_rng(0).normal(0, 3, (2, SIDE, SIDE))
    photographs = td.array((np.array([first, second]) + noise) / 255, dtype=float)

    degrees, x, y = recover(photographs[0], photographs[1])
    turn_error = math.radians(abs(degrees - arguments.degrees)) * CENTRE * math.sqrt(2)
    error = turn_error + math.dist((x, y), arguments.shift)
    print(
        "True:      {:.3f} degrees, shift ({:.3f}, {:.3f})".format(
            arguments.degrees, *arguments.shift
        )
    )
    print(f"Recovered: {degrees:.3f} degrees, shift ({x:.3f}, {y:.3f})")
    print(f"No pixel is off by more than {error:.3f}")


if __name__ == "__main__":
    main()
