"""PyCUDA's exceptions, and which of them each of the library's failures is."""

import builtins
import functools
import re
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from treadle import _core
from treadle._errors import InvalidError


class Error(Exception):
    """The base of the rest."""


class MemoryError(Error):
    """Memory ran out."""


class LaunchError(Error):
    """A launch failed, timed out or lacked resources."""


class RuntimeError(Error):
    """There is no usable device, or no code for it."""


class LogicError(Error):
    """Nearly any other failure, including a kernel's use of an illegal address."""


class ArgumentError(LogicError, ValueError):
    """A value is wrong. Treadle finds it before the driver would."""


class CompileError(Error):
    """A source did not compile.

    Attributes:
        msg: What failed.
        command_line: The compiler's flags.
        stdout: Empty.
        stderr: The compiler's log.
    """

    def __init__(
        self,
        msg: str,
        command_line: list[str] | None = None,
        stdout: str | None = None,
        stderr: str | None = None,
    ) -> None:
        super().__init__(msg, command_line, stdout, stderr)
        self.msg = msg
        self.command_line = command_line
        self.stdout = stdout
        self.stderr = stderr

    def __str__(self) -> str:
        return "\n".join(part for part in (self.msg, self.stdout, self.stderr) if part)


_BY_DRIVER_CODE = {
    **dict.fromkeys((701, 702, 703, 719), LaunchError),
    **dict.fromkeys((100, 208, 209, 214, 301, 600, 999), RuntimeError),
}
_NO_DEVICE = ("no GPU is usable", "there is no cuda:", "CUDA cannot be used", "TREADLE_DEVICE")


def translate(error: Exception) -> Exception:
    """The exception of this module for one that the rest of Treadle raises, if there is one."""
    message = str(error)
    if isinstance(error, InvalidError):
        return ArgumentError(message)
    if isinstance(error, builtins.MemoryError):
        return MemoryError(message)
    if type(error) is not builtins.RuntimeError:
        return error
    if message.startswith(_NO_DEVICE):
        return RuntimeError(message)
    code = re.search(r"\(CUDA error (\d+)\)", message)
    # What is left comes from a kernel that failed on the CPU.
    return (_BY_DRIVER_CODE.get(int(code[1]), LogicError) if code else LogicError)(message)


P = ParamSpec("P")
R = TypeVar("R")


def translated(function: Callable[P, R]) -> Callable[P, R]:
    """Makes `function` raise this module's exceptions."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except (builtins.RuntimeError, builtins.MemoryError) as error:
            raise translate(error).with_traceback(error.__traceback__) from None

    return wrapper


class LeftOutError(NotImplementedError, AttributeError):
    """PyCUDA has the name and Treadle does not. As an AttributeError, it lets `hasattr` work."""


def missing_attribute(module: str, name: str, left_out: dict[str, str]) -> AttributeError:
    """The error for an unknown name. `left_out` maps patterns of names to advice."""
    for pattern, advice in left_out.items():
        if re.fullmatch(pattern, name):
            return LeftOutError(f"Treadle leaves out PyCUDA's {name}: {advice}")
    return AttributeError(f"module {module!r} has no attribute {name!r}")


_core.set_hook("ArgumentError", ArgumentError)
_core.set_hook("cuda_error", translate)
