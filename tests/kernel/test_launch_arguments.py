"""What `launch` accepts, and what it says of the rest."""

import re
from typing import Any

import numpy as np
import pytest

import treadle as td
from treadle import cv


@td.kernel
def saxpy(a: float, x: td.array(dtype=float), y: td.array(dtype=float)):
    i = td.tid()
    y[i] = a * x[i] + y[i]


@td.kernel
def echo(
    small: td.int8, count: int, wide: td.uint64, half: td.float16, real: td.float64, flag: bool,
    out: td.array(dtype=td.float64),
):  # fmt: skip
    out[0] = td.float64(small)
    out[1] = td.float64(count)
    out[2] = td.float64(wide)
    out[3] = td.float64(half)
    out[4] = real
    out[5] = td.float64(flag)


@td.kernel
def shift(turn: td.mat33, offset: td.vec3, points: td.array(dtype=td.vec3)):
    i = td.tid()
    points[i] = turn * points[i] + offset


@td.struct
class Spring:
    stiffness: float
    rest: td.array(dtype=float)


@td.struct
class Model:
    steps: td.int16
    spring: Spring
    forces: td.array(dtype=float)


@td.kernel
def pull(model: Model):
    i = td.tid()
    model.forces[i] = model.spring.stiffness * model.spring.rest[i] + float(model.steps)


@td.kernel
def scale(values: td.array(dtype=Any), factor: Any):
    i = td.tid()
    values[i] = values[i] * factor


def floats(values, device="cpu"):
    return td.array(values, dtype=float, device=device)


def test_arguments_go_by_position_or_keyword(device):
    x, y = floats([1, 2], device), floats([10, 20], device)
    td.launch(saxpy, 2, [2, x, y])
    td.launch(kernel=saxpy, dim=(2,), inputs=(1.0, x), outputs=[y], device=device, max_blocks=3)
    td.launch(
        saxpy, np.int64(2), [np.float32(1), x], [y], [], [], td.get_device(device), block_dim=7
    )
    assert y.numpy().tolist() == [14, 28]


def test_an_empty_launch_does_nothing(device):
    y = floats([5], device)
    td.launch(saxpy, 0, [1.0, y, y])
    td.launch(saxpy, (2**31 - 1,) * 3 + (0,), [1.0, y, y])
    assert y.numpy().tolist() == [5]


@pytest.mark.parametrize(
    "values",
    [
        (-128, -(2**31), 2**64 - 2**11, 0.5, 1 + 5e-8, True),
        (td.int8(127), np.int64(2**31 - 1), td.uint64(2**63), td.float16(-2), 3, np.False_),
    ],
)
def test_scalars_arrive_whole(device, values):
    out = td.zeros(6, td.float64, device)
    td.launch(echo, 1, [*values, out])
    assert out.numpy().tolist() == [float(value) for value in values]


@pytest.mark.parametrize(
    ("index", "value", "words"),
    [
        (1, 2**32 + 5, "'count': 4294967301 does not fit in int32"),
        (1, 2**31, "'count'.*does not fit"),
        (0, -129, "'small'.*does not fit"),
        (2, -1, "'wide'.*does not fit"),
        (2, 2**64, "'wide'.*does not fit"),
        (1, 2.0, "'count': int32 is needed, got the float 2.0"),
        (4, "1", "'real': float64 is needed, got str"),
        (4, None, "'real': float64 is needed, got NoneType"),
        (4, td.vec2(), "'real': float64 is needed, got vec2"),
        (5, 0.5, "'flag'"),
        (6, 1.0, "'out': an array is needed"),
        (6, [1.0], "'out'.*got a sequence"),
    ],
)
def test_a_wrong_value_names_its_parameter(index, value, words):
    arguments = [0, 0, 0, 0.0, 0.0, False, td.zeros(6, td.float64, "cpu")]
    arguments[index] = value
    with pytest.raises(RuntimeError, match=f"kernel 'echo': argument {words}"):
        td.launch(echo, 1, arguments)


@pytest.mark.parametrize("form", [tuple, list, np.array, "ours"])
def test_vectors_and_matrices_come_in_any_form(device, form):
    turn, offset = [[0, -1, 0], [1, 0, 0], [0, 0, 2]], [1, 2.5, 3]
    given = [td.mat33(turn), td.vec3(offset)] if form == "ours" else [form(turn), form(offset)]
    points = td.array([[1, 2, 3]], dtype=td.vec3, device=device)
    td.launch(shift, 1, [*given, points])
    assert points.numpy().tolist() == [[-1, 3.5, 9]]


@pytest.mark.parametrize("offset", [(1, 2), td.vec3d(), td.vec4(), np.zeros(4), ("a", 1, 2)])
def test_a_wrong_vector_is_refused(offset):
    with pytest.raises(RuntimeError, match="argument 'offset'"):
        td.launch(shift, 0, [td.mat33(), offset, None])


def test_other_libraries_arrays_are_used_in_place():
    x, y = np.arange(8, dtype=np.float32), np.ones(8, np.float32)
    td.launch(saxpy, 4, [2.0, x[::-2], cv.as_tensor(y[:4])])
    assert y.tolist() == [15, 11, 7, 3, 1, 1, 1, 1]
    points = np.zeros((2, 3), np.float32)
    td.launch(shift, 2, [td.mat33(), (1, 2, 3), points])
    assert points.tolist() == [[1, 2, 3]] * 2


def test_gpuarrays_are_used_in_place(device):
    from treadle.cuda import gpuarray

    with td.ScopedDevice(device):
        y = gpuarray.to_gpu(np.ones(2, np.float32))
    td.launch(saxpy, 2, [3.0, floats([1, 2], device), y])
    assert y.get().tolist() == [4, 7]


def test_torch_tensors_are_used_in_place_unless_that_cuts_a_gradient(device):
    torch = pytest.importorskip("torch")
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("this torch has no CUDA")
    x, y = torch.arange(3.0, device=device), torch.ones(3, device=device)
    td.launch(saxpy, 3, [2.0, x, y])
    assert y.tolist() == [1, 3, 5]
    with pytest.raises(RuntimeError, match=r"argument 'x'.*gradient"):
        td.launch(saxpy, 3, [2.0, x.requires_grad_(), y])


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (lambda: td.zeros((2, 3), float, "cpu"), "got a 2-dimensional array of float32"),
        (lambda: td.zeros(2, td.vec4, "cpu"), "got a 1-dimensional array of vec4"),
        (lambda: td.zeros((2, 2), td.vec3, "cpu"), "got a 2-dimensional array of vec3"),
        (lambda: np.zeros((2, 3)), "got float64 of shape (2, 3)"),
        (lambda: np.zeros((3, 2), np.float32).T, "has gaps within each vec3"),
        (lambda: np.zeros(25, np.uint8)[1:].view(np.float32).reshape(2, 3), "not aligned to 4"),
        (lambda: np.frombuffer(bytes(24), np.float32).reshape(2, 3), "read-only"),
        (lambda: np.broadcast_to(np.zeros(3, np.float32), (2**31, 3)), "below 2**31"),
        (
            lambda: np.lib.stride_tricks.as_strided(np.zeros(3, np.float32), (2, 3), (0, 4)),
            "repeats its elements",
        ),
    ],
)
def test_a_wrong_array_is_described(points, words):
    with pytest.raises(RuntimeError, match=f"kernel 'shift'.*'points'.*{re.escape(words)}"):
        td.launch(shift, 2, [td.mat33(), td.vec3(), points()])


def test_a_read_only_array_may_be_read():
    y = floats([0, 0])
    td.launch(saxpy, 2, [1.0, np.broadcast_to(np.float32(7), 2), y])
    assert y.numpy().tolist() == [7, 7]


def test_none_is_an_array_with_no_elements(device):
    @td.kernel
    def measure(maybe: td.array(dtype=float), out: td.array(dtype=int)):
        out[0] = maybe.shape[0]

    out = td.full(1, 9, device=device)
    td.launch(measure, 1, [None, out])
    assert out.numpy().tolist() == [0]


def test_structs_carry_values_and_arrays(device):
    model = Model(3, Spring(2.0, floats([1, 2], device)), floats([0, 0], device))
    td.launch(pull, 2, [model])
    assert model.forces.numpy().tolist() == [5, 7]
    with pytest.raises(RuntimeError, match=r"argument 'model'.*Model, got Spring"):
        td.launch(pull, 2, [model.spring])


@pytest.mark.parametrize("dim", [-1, (), (1,) * 5, 2**31, 1.5, "ab", (1, None)])
def test_a_wrong_dim_is_a_value_error(dim):
    with pytest.raises(ValueError, match="kernel 'saxpy': dim must be"):
        td.launch(saxpy, dim, [1.0, None, None])


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"inputs": [1.0]}, RuntimeError, "'saxpy' takes 3 arguments, got 1"),
        ({"kernel": print}, RuntimeError, "marked with @kernel"),
        ({"inputs": 3}, TypeError, "inputs must be a list"),
        ({"device": "gpu"}, RuntimeError, "device must be"),
        ({"device": 0}, RuntimeError, "device must be"),
        ({"stream": 0}, TypeError, "stream must be"),
        ({"block_dim": 2000}, RuntimeError, "block_dim must be from 1 to 1024"),
        ({"block_dim": -1}, RuntimeError, "block_dim must be from 1 to 1024"),
        ({"dim": (2**31 - 1,) * 4}, RuntimeError, "at most"),
        ({"dims": 1}, TypeError, "unexpected keyword 'dims'"),
        ({"dim": None}, TypeError, "needs a kernel and dim"),
    ],
)
def test_a_wrong_call_is_refused(changes, error, words):
    with pytest.raises(error, match=words):
        td.launch(**{"kernel": saxpy, "dim": 1, "inputs": [1.0, None, None]} | changes)


def test_work_runs_where_its_arrays_are(gpu):
    on_cpu, on_gpu = floats([1]), floats([1], gpu)
    with td.ScopedDevice(gpu):
        td.launch(saxpy, 1, [1.0, on_cpu, on_cpu])
    with td.ScopedDevice("cpu"):
        td.launch(saxpy, 1, [2.0, on_gpu, on_gpu], stream=td.Stream(gpu))
    assert (on_cpu.numpy()[0], on_gpu.numpy()[0]) == (2, 3)
    with pytest.raises(RuntimeError, match="'y' is on cpu, but the launch is on cuda:0"):
        td.launch(saxpy, 1, [1.0, on_gpu, on_cpu])
    with pytest.raises(RuntimeError, match="device is cpu but the stream is on cuda:0"):
        td.launch(saxpy, 1, [1.0, on_gpu, on_gpu], device="cpu", stream=td.Stream(gpu))


def test_generic_kernels_follow_their_arguments(device):
    singles, vectors = floats([1.5], device), td.array([[1, 2]], dtype=td.vec2d, device=device)
    td.launch(scale, 1, [singles, 2.0])
    td.launch(scale, 1, [vectors, td.float64(0.1)])
    assert singles.numpy().tolist() == [3]
    assert vectors.numpy().tolist() == [[0.1, 0.2]]


def test_generic_kernels_take_numpy_arrays():
    vectors = np.ones((1, 2))
    td.launch(scale, 1, [vectors, td.float64(3)])
    assert vectors.tolist() == [[3, 3]]
    with pytest.raises(RuntimeError, match="argument 'values': None has no type"):
        td.launch(scale, 1, [None, 1.0])
    with pytest.raises(RuntimeError, match="argument 'factor': a str is not a value"):
        td.launch(scale, 1, [vectors, "x"])


def test_overload_gives_one_kernel_for_each_set_of_types():
    array = td.array(dtype=td.vec2d)
    concrete = td.overload(scale, [array, td.float64])
    assert concrete is td.overload(scale, {"factor": td.float64, "values": array})
    vectors = np.ones((1, 2))
    td.launch(concrete, 1, [vectors, 0.1])
    assert vectors.tolist() == [[0.1, 0.1]]
    for types in ([array], {"factor": float}, {"nothing": float}, [float, float]):
        with pytest.raises(RuntimeError, match="'scale'"):
            td.overload(scale, types)
    with pytest.raises(RuntimeError, match="needs a generic kernel"):
        td.overload(saxpy, [float] * 3)


def test_overload_as_a_decorator_keeps_the_generic_kernel():
    @td.kernel
    def keep(value: Any):
        pass

    generic = keep

    @td.overload
    def keep(value: td.int16): ...

    assert keep is generic
    assert list(generic._overloads) == [(td.int16,)]


def test_a_recorded_command_runs_when_asked(device):
    x, y, z = floats([1, 1], device), floats([0, 0], device), floats([0, 0], device)
    command = td.launch(saxpy, 2, [1.0, x], [y], record_cmd=True)
    assert y.numpy().tolist() == [0, 0]
    command.launch()
    command.set_param_by_name("a", 10.0)
    command.set_dim(1)
    command.launch()
    command.set_params([5.0, y])
    command.set_param_at_index(2, z)
    command.launch()
    assert (y.numpy().tolist(), z.numpy().tolist()) == ([11, 1], [55, 0])
    with pytest.raises(RuntimeError, match="no parameter 'b'"):
        command.set_param_by_name("b", 1.0)
    with pytest.raises(RuntimeError, match="argument 'a'"):
        td.launch(saxpy, 2, ["1", x, y], record_cmd=True)


def test_a_recorded_command_keeps_the_values_it_was_given():
    offset, points = td.vec3(1, 2, 3), np.zeros((1, 3), np.float32)
    command = td.launch(shift, 1, [td.mat33(), offset, points], record_cmd=True)
    offset.x = 9
    command.launch()
    assert points.tolist() == [[1, 2, 3]]
