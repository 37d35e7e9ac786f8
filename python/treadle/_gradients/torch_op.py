"""Functions of arrays as differentiable functions of torch tensors."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from treadle._arrays.array import array
from treadle._arrays.creation import clone
from treadle._arrays.elements import ELEMENTS, Element, is_pattern
from treadle._arrays.interop import device_from_torch, stream_from_torch, to_torch
from treadle._arrays.strided import Strided
from treadle._device import ScopedDevice
from treadle._errors import InvalidError
from treadle._gradients.recording import implicit_gradients
from treadle._gradients.tape import Tape
from treadle._stream import ScopedStream
from treadle._values import ArrayType, as_type


def torch_op(fn: Callable[..., Any]) -> Callable[..., Any]:
    """Makes a torch function, which autograd can differentiate once, from a function of arrays.

    Tensors arrive in `fn` as read-only arrays, of the dtype that annotates their parameter if one
    does; other values arrive as they are. It runs on their device and on torch's current stream,
    and returns an array or a tuple of arrays. Float arrays that it makes have gradients.
    """
    signature = inspect.signature(fn)
    annotations = functools.cache(lambda: _annotations_of(fn))

    @functools.wraps(fn)
    def operation(*args: Any, **kwargs: Any) -> Any:
        import torch

        signature.bind(*args, **kwargs)
        names = [*_positional_names(signature, len(args)), *kwargs]
        values = [*args, *kwargs.values()]
        for name, value in zip(names, values, strict=True):
            if not isinstance(value, torch.Tensor) and _hides_gradient(value):
                raise TypeError(
                    f"{name} holds something that requires a gradient, which torch would not "
                    "see; pass each as a tensor argument of its own"
                )
        tensors = {i: value for i, value in enumerate(values) if isinstance(value, torch.Tensor)}
        if not tensors:
            raise TypeError("a function made by torch_op needs at least one tensor argument")

        def run(arrays: list[array]) -> Any:
            given = [*(dict(enumerate(values)) | dict(zip(tensors, arrays, strict=True))).values()]
            return fn(*given[: len(args)], **dict(zip(kwargs, given[len(args) :], strict=True)))

        parameters = [(names[i], annotations().get(names[i])) for i in tensors]
        return _function(_forward, _backward).apply(
            run, parameters, torch.is_grad_enabled(), *tensors.values()
        )

    return operation


def _positional_names(signature: inspect.Signature, count: int) -> list[str]:
    names = []
    for parameter in signature.parameters.values():
        names += [parameter.name] * (count if parameter.kind is parameter.VAR_POSITIONAL else 1)
    return names[:count]


def _annotations_of(fn: Callable[..., Any]) -> dict[str, ArrayType]:
    found = {}
    for name, parameter in inspect.signature(fn, eval_str=True).parameters.items():
        with contextlib.suppress(TypeError):  # any annotation may stand on a plain value
            if isinstance(kind := as_type(parameter.annotation), ArrayType):
                found[name] = kind
    return found


def _hides_gradient(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(_hides_gradient, value.values() if isinstance(value, dict) else value))
    return getattr(value, "requires_grad", False) is True


def _as_array(name: str, tensor: Any, annotation: ArrayType | None) -> array:
    """Read-only, since a write would change the tensor behind autograd's back."""
    element: Element | None = None
    if annotation is not None and not is_pattern(annotation.dtype):
        element = ELEMENTS[annotation.dtype]
    tensor = tensor.detach().resolve_neg()
    if element is not None and element.shape:
        tensor = tensor.contiguous()
    source = array._over(tensor if tensor.ndim else tensor.reshape(1))
    result = source._read_only_view()._typed(source._form)
    if element is None:
        return result
    inner = source.shape[len(source.shape) - len(element.shape) :]
    if element.is_struct or element.code != source._code or inner != element.shape:
        raise TypeError(
            f"{name} is annotated as {annotation}, got a tensor of {tensor.dtype} and shape "
            f"{tuple(tensor.shape)}"
        )
    return result.view(element.kind)


@contextlib.contextmanager
def _beside(torch_device: Any) -> Iterator[None]:
    stream = stream_from_torch(torch_device) if torch_device.type == "cuda" else None
    with ScopedDevice(device_from_torch(torch_device)), ScopedStream(stream, sync_enter=False):
        yield


def _copies_of(result: object) -> list[array]:
    """torch gets memory of its own, which it may change, and each result a gradient of its own."""
    results = result if isinstance(result, tuple | list) else (result,)
    if not results or not all(isinstance(each, Strided) for each in results):
        raise TypeError(f"the function must return an array or a tuple of arrays, got {result!r}")
    return [clone(array._over(each)) for each in results]


def _forward(
    ctx: Any, run: Any, parameters: list[tuple[str, Any]], is_enabled: bool, *tensors: Any
) -> Any:
    ctx.device = tensors[0].device
    for (name, _), tensor in zip(parameters, tensors, strict=True):
        if tensor.device != ctx.device:
            raise InvalidError(
                f"{name} is on {tensor.device}, but {parameters[0][0]} is on {ctx.device}"
            )
    wanted = [is_enabled and needed for needed in ctx.needs_input_grad[3:]]
    with _beside(ctx.device), contextlib.ExitStack() as recording:
        ctx.inputs = [
            _as_array(name, tensor, annotation)._with_gradient(None, needed, False)
            for (name, annotation), tensor, needed in zip(parameters, tensors, wanted, strict=True)
        ]
        if any(wanted):
            ctx.tape = recording.enter_context(Tape())
            recording.enter_context(implicit_gradients)
        result = run(ctx.inputs)
        ctx.outputs = _copies_of(result)
        outputs = tuple(to_torch(each, requires_grad=False) for each in ctx.outputs)
    ctx.save_for_backward(*tensors)
    return outputs if isinstance(result, tuple | list) else outputs[0]


def _backward(ctx: Any, *seeds: Any) -> tuple[Any, ...]:
    # Reading `saved_tensors` raises if torch has changed one in place. As arguments, they make
    # torch ask for the second derivative, and not take it to be zero.
    grads = _function(_sweep, _refuse).apply(ctx, *seeds, *ctx.saved_tensors)
    return None, None, None, *grads


def _sweep(_: Any, ctx: Any, *operands: Any) -> tuple[Any, ...]:
    seeds, tensors = operands[: len(ctx.outputs)], operands[len(ctx.outputs) :]
    with _beside(ctx.device):
        ctx.tape.zero()
        pairs = zip(ctx.outputs, seeds, strict=True)
        ctx.tape.backward(
            grads={each: seed.detach().resolve_neg() for each, seed in pairs if each.requires_grad}
        )
        # Copies, since another backward pass would reuse the memory.
        return tuple(
            None if each.grad is None else to_torch(each.grad).reshape(tensor.shape).clone()
            for each, tensor in zip(ctx.inputs, tensors, strict=True)
        )


def _refuse(*_: Any) -> None:
    raise NotImplementedError("a function made by torch_op has no second derivative")


@functools.cache
def _function(forward: Callable[..., Any], backward: Callable[..., Any]) -> Any:
    from torch.autograd.function import Function

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type("TreadleOp", (Function,), methods)
