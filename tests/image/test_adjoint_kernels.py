"""Each kind of adjoint pass once, so that few kernels compile. test_gradients.py has the rest."""

import numpy as np

import treadle as td
import treadle.cv as cv
from treadle.cv import Border, Interp

from .gradients import check_affine, check_by_differences, uniform

SHAPE = (2, 30, 41, 3)
MATRIX = np.float32([[0.9, 0.31, -1.43], [-0.27, 1.13, 0.77]])


def test_gradient_by_an_image(device):
    def chain(image):
        image = cv.resize(cv.convertto(image, np.float32, 2.0), size=(50, 23), interp=Interp.LINEAR)
        return cv.warp_affine(cv.laplacian(image, 3, border=Border.REFLECT), MATRIX, Interp.CUBIC)

    check_affine(chain, [SHAPE], device)


def test_gradient_by_a_matrix(device):
    image = td.array(uniform(SHAPE), device=device)
    steps = np.float32([1e-4, 1e-4, 3e-3])
    check_by_differences(
        lambda matrix: cv.warp_affine(image, matrix, Interp.CUBIC), MATRIX, device, steps, 1e-2
    )
