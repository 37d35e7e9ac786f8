"""Random kernels, as text that runs both as a kernel and as plain Python.

Thread i reads `x[i, :]` and the shared `w`, reads and overwrites `t[i, :]`, and adds to `out`.
"""

import math
import random
import types

import numpy as np

WIDTH = 4
MOST_STATEMENTS = 10  # before nesting stops, as compiling takes a millisecond an instruction

HEADER = """\
def program(x: wp.array2d(dtype=real), w: wp.array(dtype=real), t: wp.array2d(dtype=real), \
n: int, out: wp.array(dtype=real)):
    i = wp.tid()
    state = wp.rand_init(7, i)
    a = x[i, 0]
    b = w[1]
    c = 0.5
    c = c * x[i, 2]
    k = 0
    v = vec3(x[i, 1], w[0], x[i, 3])
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.statements = 0
        self.loops = 0
        self.functions = 0
        self.calls = 0

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def literal(self):
        return f"{self.random.uniform(0.2, 1.5):.2f}"

    def index(self, scope, size=WIDTH):
        if self.random.random() < 0.35:
            return str(self.random.randrange(-size, size))
        return f"({self.random.choice(scope.integers)} + {self.random.randrange(size)}) % {size}"

    def leaf(self, scope):
        choices = [*scope.reals, lambda: f"w[{self.index(scope)}]"]
        if scope.is_kernel:
            choices += [
                lambda: f"x[i, {self.index(scope)}]",
                lambda: f"t[i, {self.index(scope)}]",
                lambda: f"v[{self.index(scope, 3)}]",
                lambda: self.pick("v.y", "wp.sin(wp.dot(v, v))", "real(wp.randf(state))"),
            ]
        return self.pick(*choices)

    def real(self, scope, depth=2):
        if depth == 0:
            return self.leaf(scope)

        def part():
            return self.real(scope, self.random.randrange(depth))

        choices = [
            lambda: f"({part()} {self.pick('+', '-')} {part()})",
            lambda: f"wp.sin({part()} * {part()})",
            lambda: f"{part()} * {self.literal()}",
            lambda: f"wp.{self.pick('sin', 'cos', 'tanh', 'atan')}({part()})",
            lambda: f"({part()} / (2.0 + wp.cos({part()})))",
            lambda: f"wp.{self.pick('min', 'max')}({part()}, {part()} + {self.literal()})",
            lambda: f"({part()} if {self.condition(scope, 0)} else {part()})",
            lambda: "wp.where({0} > 0.3, wp.sqrt({0} - 0.2), {1})".format(scope.reals[0], part()),
        ]
        if self.functions and self.calls < 3:
            choices.append(lambda: self.call(part(), part()))
        return self.pick(*choices)

    def call(self, p, q):
        self.calls += 1
        return f"f{self.random.randrange(self.functions)}({p}, {q}, w, n)"

    def condition(self, scope, depth=1):
        choices = [
            lambda: f"{self.real(scope, depth)} {self.pick('<', '>')} {self.literal()}",
            lambda: f"{self.random.choice(scope.integers)} % {self.pick(2, 3)} == 1",
        ]
        if depth:
            join = self.pick("and", "or", "and not")
            choices.append(
                lambda: f"({self.condition(scope, 0)} {join} {self.condition(scope, 0)})"
            )
        return self.pick(*choices)

    def assignment(self, scope):
        target = self.pick(*scope.reals)
        if scope.is_kernel:
            if self.random.random() < 0.1:
                return [self.pick(
                    lambda: f"out[{self.index(scope)}] += {self.real(scope)}",
                    lambda: f"v = vec3({self.real(scope, 1)}, v.x, v.z * 0.5)",
                    "k += 1", "a, b = b, a",
                )]  # fmt: skip
            target = self.pick(
                target, target, f"t[i, {self.index(scope)}]", f"v[{self.index(scope, 3)}]"
            )
        operator = self.pick("=", "=", "+=", "-=", "*=")
        value = self.real(scope)
        return [f"{target} {operator} {value if operator == '=' else f'wp.cos({value})'}"]

    def jump(self, scope):
        leave = "return" if scope.is_kernel else f"return {self.real(scope, 1)}"
        word = self.pick("break", "continue", "break", leave) if scope.in_loop else leave
        return [f"if {self.condition(scope)}:", *indent([*self.assignment(scope), word])]

    def branch(self, scope, depth):
        lines = [f"if {self.condition(scope)}:", *indent(self.block(scope, depth - 1))]
        if self.random.random() < 0.3:
            lines += [f"elif {self.condition(scope)}:", *indent(self.block(scope, 0))]
        if self.random.random() < 0.5:
            lines += ["else:", *indent(self.block(scope, depth - 1))]
        return lines

    def loop(self, scope, depth):
        self.loops += 1
        name = f"j{self.loops}"
        inner = types.SimpleNamespace(
            **vars(scope) | {"integers": [*scope.integers, name], "in_loop": True}
        )
        body = indent(self.block(inner, depth - 1))
        if self.random.random() < 0.3:
            test = self.pick(f"{name} < n", f"{name} < 4 and {self.condition(scope, 0)}")
            return [f"{name} = 0", f"while {test}:", f"    {name} += 1", *body]
        bounds = self.pick(
            "range(n)", "range(2)", "range(n, 0, -1)", "range(1, n + 2, 2)", "reversed(range(n))",
            f"range({self.random.choice(scope.integers)} % 4)",
        )  # fmt: skip
        return [f"for {name} in {bounds}:", *body]

    def block(self, scope, depth, most=3):
        lines = []
        for _ in range(self.random.randint(1, most)):
            self.statements += 1
            depth = depth if self.statements < MOST_STATEMENTS else 0
            roll = self.random.random()
            if roll < 0.35 and depth > 0:
                lines += self.loop(scope, depth)
            elif roll < 0.5 and depth > 0:
                lines += self.branch(scope, depth)
            elif roll > (0.75 if scope.in_loop else 0.95):
                lines += self.jump(scope)
            else:
                lines += self.assignment(scope)
        return lines

    def text(self):
        lines = []
        scope = types.SimpleNamespace(
            reals=["p", "q"], integers=["n"], is_kernel=False, in_loop=False
        )
        for _ in range(self.random.randrange(3)):
            lines += [
                "@wp.func",
                f"def f{self.functions}(p: real, q: real, w: wp.array(dtype=real), n: int):",
            ]
            lines += indent([*self.block(scope, 1, 2), f"return {self.real(scope, 1)}"])
            self.functions += 1
            self.statements = 0
        scope = types.SimpleNamespace(
            reals=["a", "b", "c"], integers=["i", "k", "n"], is_kernel=True, in_loop=False
        )
        body = [*self.block(scope, 3, 4), "out[i] += a + wp.sin(b * c) + v.x * wp.cos(v.y) + v.z"]
        return "\n".join([*lines, HEADER, *indent(body), ""])


def indent(lines):
    return [f"    {line}" for line in lines]


def write_program(seed):
    return Writer(seed).text()


# What the text needs in order to run as plain Python. It shares no code with Treadle.


class Vector(list):
    x, y, z = (property(lambda self, k=k: self[k]) for k in range(3))


def pcg(state):
    b = (state * 747796405 + 2891336453) % 2**32
    c = ((b >> ((b >> 28) + 4)) ^ b) * 277803737 % 2**32
    return (c >> 22) ^ c


def draw(state):
    state[0] = pcg(state[0])
    return (state[0] >> 8) / 2**24


def as_python(text):
    """A function that runs the program for each thread in turn."""
    wp = types.SimpleNamespace(
        sin=math.sin, cos=math.cos, tanh=math.tanh, atan=math.atan, min=min, max=max,
        sqrt=lambda x: math.sqrt(x) if x >= 0 else math.nan, dot=np.dot, randf=draw,
        where=lambda condition, a, b: a if condition else b, func=lambda f: f, array=dict,
        array2d=dict, rand_init=lambda seed, offset: [pcg((seed + pcg(offset)) % 2**32)],
    )  # fmt: skip
    names = {"wp": wp, "real": float, "vec3": lambda *parts: Vector(parts)}
    exec(text, names)

    def launch(threads, *arguments):
        for i in range(threads):
            wp.tid = lambda i=i: i
            names["program"](*arguments)

    return launch
