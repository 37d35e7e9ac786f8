"""Treadle: arrays, Python kernels and their gradients, on the GPU and on the CPU alike.

The image operators are in `treadle.cv`, and CUDA C in `treadle.cuda`.
"""

import importlib as _importlib
import typing as _typing

from treadle import _core, _library, config, types
from treadle._arrays.array import array
from treadle._arrays.creation import (
    array1d,
    array2d,
    array3d,
    array4d,
    clone,
    copy,
    empty,
    empty_like,
    from_numpy,
    full,
    full_like,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from treadle._arrays.elements import dtype_from_numpy, dtype_to_numpy
from treadle._arrays.interop import (
    device_from_torch,
    device_to_torch,
    dtype_from_torch,
    dtype_to_torch,
    from_dlpack,
    from_jax,
    from_torch,
    stream_from_torch,
    stream_to_torch,
    to_dlpack,
    to_jax,
    to_torch,
)
from treadle._constants import (
    HALF_PI,
    INF,
    LN2,
    LN10,
    LOG2E,
    LOG10E,
    NAN,
    PHI,
    PI,
    TAU,
    E,
    e,
    half_pi,
    inf,
    ln2,
    ln10,
    log2e,
    log10e,
    nan,
    phi,
    pi,
    tau,
)
from treadle._device import (
    Device,
    ScopedDevice,
    get_cuda_device_count,
    get_cuda_devices,
    get_device,
    get_devices,
    get_preferred_device,
    is_cpu_available,
    is_cuda_available,
    set_device,
    synchronize,
    synchronize_device,
)
from treadle._event import (
    Event,
    get_event_elapsed_time,
    record_event,
    synchronize_event,
    wait_event,
)
from treadle._forking import late_import as _late_import
from treadle._fusion import explain, fuse
from treadle._geometry.bvh import Bvh
from treadle._geometry.hash_grid import HashGrid
from treadle._geometry.mesh import Mesh
from treadle._gradients.tape import Tape
from treadle._gradients.torch_op import torch_op
from treadle._graph import Graph, ScopedCapture, capture_begin, capture_end, capture_launch
from treadle._lang import intrinsics as _intrinsics
from treadle._lang.errors import KernelError
from treadle._lang.function import Function, func, func_grad, func_replay
from treadle._lang.intrinsics import (
    adjoint,
    atomic_add,
    atomic_and,
    atomic_cas,
    atomic_exch,
    atomic_max,
    atomic_min,
    atomic_or,
    atomic_sub,
    atomic_xor,
    block_dim,
    cast,
    constant,
    len,
    print,
    printf,
    range,
    static,
    tid,
)
from treadle._lang.kernel import Kernel, kernel, overload
from treadle._launch import (
    Launch,
    clear_kernel_cache,
    force_load,
    get_module_options,
    launch,
    load_module,
    set_module_options,
)
from treadle._library import *  # noqa: F403
from treadle._library.bvhs import BvhQuery
from treadle._library.bvhs import BvhQuery as bvh_query_t
from treadle._library.hash_grids import HashGridQuery
from treadle._library.hash_grids import HashGridQuery as hash_grid_query_t
from treadle._library.mesh_points import MeshQueryPoint
from treadle._library.mesh_points import MeshQueryPoint as mesh_query_point_t
from treadle._library.mesh_rays import MeshQueryRay
from treadle._library.mesh_rays import MeshQueryRay as mesh_query_ray_t
from treadle._library.meshes import MeshQueryAABB
from treadle._library.meshes import MeshQueryAABB as mesh_query_aabb_t
from treadle._profiling.profile import profile
from treadle._profiling.ranges import profile_range
from treadle._profiling.timer import ScopedTimer
from treadle._runtime import get_num_threads, init, set_num_threads
from treadle._stream import (
    ScopedStream,
    Stream,
    get_stream,
    set_stream,
    synchronize_stream,
    wait_stream,
)
from treadle._values import (
    Float,
    Int,
    Scalar,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    matrix,
    quaternion,
    transformation,
    uint8,
    uint16,
    uint32,
    uint64,
    vector,
)
from treadle._values import bool_ as bool
from treadle._values import named as _named
from treadle._values.named import *  # noqa: F403
from treadle._values.structs import Struct, struct
from treadle.types import matrix as mat
from treadle.types import vector as vec

__version__: str = _core.version

__all__ = [
    "HALF_PI", "INF", "NAN", "PI", "TAU", "Device", "E", "Event", "Float", "Function", "Graph",
    "Int", "Kernel", "KernelError", "Launch", "Scalar", "ScopedCapture", "ScopedDevice",
    "ScopedStream", "ScopedTimer", "Stream", "Tape", "adjoint", "array", "array1d", "array2d",
    "array3d", "array4d", "atomic_add", "atomic_and", "atomic_cas", "atomic_exch", "atomic_max",
    "atomic_min", "atomic_or", "atomic_sub", "atomic_xor", "bool", "capture_begin", "capture_end",
    "capture_launch", "clear_kernel_cache", "clone", "config", "constant", "copy",
    "device_from_torch", "device_to_torch", "dtype_from_numpy", "dtype_from_torch",
    "dtype_to_numpy", "dtype_to_torch", "e", "empty", "empty_like", "explain", "float16", "float32",
    "float64", "force_load", "from_dlpack", "from_jax", "from_numpy", "from_torch", "full",
    "full_like", "func", "func_grad", "func_replay", "fuse", "get_cuda_device_count",
    "get_cuda_devices", "get_device", "get_devices", "get_event_elapsed_time", "get_module_options",
    "get_num_threads", "get_preferred_device", "get_stream", "half_pi", "inf", "init", "int8",
    "int16", "int32", "int64", "is_cpu_available", "is_cuda_available", "kernel", "launch", "len",
    "load_module", "mat", "matrix", "nan", "ones", "ones_like", "overload", "pi", "print", "printf",
    "quaternion", "record_event", "set_device", "set_module_options", "set_num_threads",
    "set_stream", "static", "stream_from_torch", "stream_to_torch", "struct", "synchronize",
    "synchronize_device", "synchronize_event", "synchronize_stream", "tau", "tid", "to_dlpack",
    "to_jax", "to_torch", "torch_op", "transformation", "types", "uint8", "uint16", "uint32",
    "uint64", "vec", "vector", "wait_event", "wait_stream", "zeros", "zeros_like",
]  # fmt: skip
__all__ += ["HashGrid", "HashGridQuery", "hash_grid_query_t"]
__all__ += ["Bvh", "BvhQuery", "Mesh", "MeshQueryAABB", "MeshQueryPoint", "MeshQueryRay"]
__all__ += ["bvh_query_t", "mesh_query_aabb_t", "mesh_query_point_t", "mesh_query_ray_t"]
__all__ += ["profile", "profile_range"]
__all__ += ["Struct", "block_dim", "cast", "range"]
__all__ += ["LN2", "LN10", "LOG2E", "LOG10E", "PHI", "ln2", "ln10", "log2e", "log10e", "phi"]
__all__ += _library.__all__
__all__ += _named.__all__

if _typing.TYPE_CHECKING:
    from treadle import autograd as autograd
    from treadle import cv as cv
    from treadle import examples as examples
    from treadle import io as io
    from treadle import optim as optim
    from treadle import ray as ray
    from treadle import render as render
    from treadle import sim as sim
    from treadle import utils as utils
else:

    def __getattr__(name: str) -> object:
        if name in ("autograd", "cv", "examples", "io", "optim", "ray", "render", "sim", "utils"):
            with _late_import():
                return _importlib.import_module(f"treadle.{name}")
        reason = _intrinsics.explain_missing(name)
        raise AttributeError(f"module 'treadle' has no attribute {name!r}{reason}")
