"""Gradients from a tape, and the forward operator's own differences to check them against."""

import numpy as np

import treadle as td


def uniform(shape, seed=0, low=0.0, high=1.0):
    return np.random.default_rng(seed).uniform(low, high, shape).astype(np.float32)


def variable(values, device):
    return td.array(np.ascontiguousarray(values), device=device, requires_grad=True)


def seed_for(result):
    return uniform(result.shape, 99, -1, 1)


def gradients(function, inputs, device):
    """The gradient by each input of the result's dot product with `seed_for` it."""
    arrays = [variable(values, device) for values in inputs]
    with td.Tape() as tape:
        result = function(*arrays)
    tape.backward(grads={result: seed_for(result)})
    return [each.grad.numpy().astype(float) for each in arrays]


def weighted(function, inputs, device):
    """The terms of that dot product, with no tape."""
    result = function(*(td.array(values, device=device) for values in inputs)).numpy()
    return result.astype(float) * seed_for(result)


def check_affine(function, shapes, device):
    """The dot-product test: an affine function's differences are exact, however large."""
    inputs = [uniform(shape, index) for index, shape in enumerate(shapes)]
    found = gradients(function, inputs, device)
    start = weighted(function, inputs, device)
    for trial in range(2):
        steps = [uniform(shape, 10 + trial, -1, 1) for shape in shapes]
        end = weighted(function, [x + v for x, v in zip(inputs, steps, strict=True)], device)
        predicted = sum((grad * v).sum() for grad, v in zip(found, steps, strict=True))
        tolerance = 1e-5 * (np.linalg.norm(start) + np.linalg.norm(end))
        assert abs(predicted - (end - start).sum()) <= tolerance


def differences(function, values, device, step):
    """Central differences, by each element of the one input."""
    found = np.zeros(values.shape)
    for index in np.ndindex(values.shape):
        above, below = values.copy(), values.copy()
        above[index] += np.broadcast_to(step, values.shape)[index]
        below[index] -= np.broadcast_to(step, values.shape)[index]
        change = weighted(function, [above], device) - weighted(function, [below], device)
        found[index] = change.sum() / (float(above[index]) - float(below[index]))
    return found


def check_by_differences(function, values, device, step, tolerance):
    (found,) = gradients(function, [values], device)
    expected = differences(function, values, device, step)
    np.testing.assert_allclose(
        found * step, expected * step, rtol=0, atol=tolerance * np.abs(expected * step).max()
    )
