"""How a mistake in a kernel is reported."""

import ast


class KernelError(RuntimeError, TypeError):
    """A kernel cannot be compiled. The message shows the line, and the calls that led there."""


_REFUSALS: dict[tuple[type, ...], str] = {
    (ast.List, ast.Set): "lists or sets; use a vector, such as vec3(x, y, z), or pass an array",
    (ast.Dict,): "dictionaries; use a @struct",
    (ast.ListComp, ast.SetComp, ast.DictComp): "comprehensions; write a for loop",
    (ast.GeneratorExp, ast.Yield, ast.YieldFrom): "generators; write a for loop",
    (ast.Lambda, ast.FunctionDef): "lambdas or inner functions; define a @func outside",
    (ast.ClassDef,): "inner classes; define a @struct outside",
    (ast.JoinedStr,): 'f-strings; use print("x is", x) or printf("x is %g\\n", x)',
    (ast.Starred, ast.keyword): "unpacking with * or **; name each value",
    (ast.NamedExpr,): "`:=`; assign in a statement of its own",
    (ast.Raise, ast.Try): "exceptions; use assert, or store a flag in an array",
    (ast.Import, ast.ImportFrom): "imports; import at the top of the file",
    (ast.Global, ast.Nonlocal): "shared variables; store the value in an array",
    (ast.Match,): "`match`; use if and elif",
    (ast.With,): "`with`",
    (ast.Delete,): "`del`",
}


def refusal(node: ast.AST) -> TypeError:
    """For a part of Python that the kernel language lacks."""
    found = (text for kinds, text in _REFUSALS.items() if isinstance(node, kinds))
    return TypeError(f"kernels have no {next(found, 'such syntax')}")
