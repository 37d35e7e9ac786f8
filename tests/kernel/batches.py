"""Many expressions in one kernel, since each kernel costs a run of the compiler."""

import functools
import itertools
import linecache

import numpy as np

import treadle as td
from treadle._values import Composite

_numbers = itertools.count()


def shape_of(kind):
    return kind._shape_ if issubclass(kind, Composite) else ()


def components(name, shape):
    """The source text of each component of a variable."""
    return [f"{name}{list(index)}" if index else name for index in np.ndindex(shape)]


class Batch:
    """Cases over some typed `variables`. They see treadle's names and `scope`.

    A case is an expression, or `statement; expression`. Numbers travel in rows of `scalar`: the
    variables' components in, and the results' components out.
    """

    def __init__(self, cases, variables, scalar, scope=None):
        self.cases, self.variables, self.scalar = list(cases), variables, scalar
        self.scope = {name: getattr(td, name) for name in td.__all__} | (scope or {})
        self.scope |= {f"{name}_type": kind for name, kind in variables.items()}
        self.scope["scalar"] = scalar
        ones = {name: np.ones(shape_of(kind)) for name, kind in variables.items()}
        self.shapes = {
            case: [np.shape(part) for part in self._evaluate(case.split("; ")[-1], ones)]
            for case in self.cases
        }
        # The case of each number in a row of results.
        self.labels = [
            case for case in self.cases for shape in self.shapes[case] for _ in np.ndindex(shape)
        ]

    def names(self, values):
        """What a case sees, for one value of each variable."""
        return self.scope | {name: kind(values[name]) for name, kind in self.variables.items()}

    def _evaluate(self, expression, values):
        result = eval(expression, self.names(values))
        return result if isinstance(result, tuple) else (result,)

    @functools.cached_property
    def kernel(self):
        lines, inputs, outputs = ["row = tid()"], itertools.count(), itertools.count()
        for name, kind in self.variables.items():
            loads = [f"given[row, {next(inputs)}]" for _ in np.ndindex(shape_of(kind))]
            lines.append(f"{name} = {name}_type({', '.join(loads)})")
        for number, case in enumerate(self.cases):
            *statements, expression = case.split("; ")
            parts = [f"result_{number}_{k}" for k in range(len(self.shapes[case]))]
            lines += [*statements, f"{', '.join(parts)} = {expression}"]
            lines += [
                f"found[row, {next(outputs)}] = scalar({component})"
                for part, shape in zip(parts, self.shapes[case], strict=True)
                for component in components(part, shape)
            ]
        source = "def batch(given: array2d[scalar], found: array2d[scalar]):\n"
        source += "".join(f"    {line}\n" for line in lines)
        filename = f"<batch {next(_numbers)}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        scope = self.scope | {"__name__": __name__}
        exec(compile(source, filename, "exec"), scope)
        return td.kernel(scope["batch"])

    def pack(self, values):
        """Rows of inputs, from an array of values for each variable."""
        columns = [np.reshape(values[name], (len(values[name]), -1)) for name in self.variables]
        return np.hstack(columns).astype(self.scalar)

    def launch(self, rows, device):
        found = td.empty((len(rows), len(self.labels)), self.scalar, device)
        td.launch(self.kernel, len(rows), [td.array(rows, device=device), found], device=device)
        return found.numpy()

    def on_host(self, values):
        """Rows of results, computed in ordinary Python."""
        rows = []
        for point in zip(*(values[name] for name in self.variables), strict=True):
            named = dict(zip(self.variables, point, strict=True))
            parts = [part for case in self.cases for part in self._evaluate(case, named)]
            rows.append(np.concatenate([np.ravel(part) for part in parts]))
        return np.array(rows)

    def results(self, values, device):
        """Each case's results in float64, from a kernel or, if `device` is "host", from Python."""
        rows = self.on_host(values) if device == "host" else self.launch(self.pack(values), device)
        results, start = {}, 0
        for case, shapes in self.shapes.items():
            parts = []
            for shape in shapes:
                end = start + int(np.prod(shape))
                parts.append(rows[:, start:end].reshape(-1, *shape).astype(np.float64))
                start = end
            results[case] = parts if len(parts) > 1 else parts[0]
        return results

    def jacobians(self, rows, device):
        """By the tape, indexed [row, result, input]. Each thread is seeded with one result."""
        count = len(self.labels)
        given = td.array(np.repeat(rows, count, axis=0), device=device, requires_grad=True)
        found = td.zeros((len(given), count), self.scalar, device, requires_grad=True)
        with td.Tape() as tape:
            td.launch(self.kernel, len(given), [given, found], device=device)
        seeds = np.tile(np.eye(count, dtype=self.scalar), (len(rows), 1))
        tape.backward(grads={found: td.array(seeds, device=device)})
        return given.grad.numpy().reshape(len(rows), count, -1)

    def differences(self, rows, device, step=1e-5):
        """The same, by central differences of the fourth order."""
        width = rows.shape[1]
        shifts = np.multiply.outer([-2, -1, 1, 2], np.eye(width) * step)
        shifted = rows[:, None, None, :] + shifts
        found = self.launch(shifted.reshape(-1, width), device).reshape(len(rows), 4, width, -1)
        return np.einsum("s,rsij->rji", np.array([1, -8, 8, -1]) / (12 * step), found)
