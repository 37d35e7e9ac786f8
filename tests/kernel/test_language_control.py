"""Branches, loops and jumps, against the same functions run by Python; printing and assert."""

import ctypes

import numpy as np
import pytest
from language_checks import run

import treadle as wp


@wp.func
def first_pair(a: int, b: int):
    for i in range(a):
        j = 0
        while True:
            j += 1
            if j > b:
                break
            if (i + j) & 1 == 0:
                continue
            for k in range(3):
                if i * j + k == 8:
                    return 100 * i + 10 * j + k
    return -1


@wp.func
def ranges(a: int, b: int):
    total = 0
    for i in range(a, b):
        total = total * 2 + i
    for i in range(b, a, -2):
        total = total * 2 + i
    for i in reversed(range(a, 9, 3)):
        total = total * 2 + i
    if b != 0:
        for i in range(a, -a, b):
            total += i
    for i in reversed(range(3)):
        total = total * 2 + i
    return total + i


@wp.func
def changed_bounds(a: int, b: int):
    total = 0
    for i in range(a):
        a -= 1
        i += b
        total += i
    for k in range(4):
        k *= 2
        total += k
    return total + a


@wp.func
def conditions(a: int, b: int):
    if b != 0 and 12 // b > a:
        kind = 1
    elif not (b == 0 or a // b) or -1 < a <= b < 4:
        kind = 2
    elif a:
        kind = 3 if b == 0 else 4 if 7 // b else 5
    else:
        kind = 6
    return kind


@wp.func
def carried(a: int, b: int):
    x, y, found = 0, 1, False
    for k in range(40):
        x, y = y, (x + y) & 255
        if k >= a and x > 10 * b:
            found = True
            break
    while y > 0 and found:
        last = y
        y -= 7
        x += last
    return x


@wp.func
def unrolled_literals(a: int, b: int):
    total = 0
    for k in range(5):
        if k <= a or k == 0:
            latest = k * k
        total += latest
    return total


@wp.func
def static_jumps(a: int, b: int):
    total = 0
    for k in range(6):
        if wp.static(k == 1):
            continue
        for j in range(a):
            if wp.static(k == 2):
                break
            total += j
        if k == b:
            return -total
        if wp.static(k == 4):
            break
        total += wp.static(10**k)
    return total


def test_control_flow_matches_python(device):
    functions = [first_pair, ranges, changed_bounds, conditions, carried, unrolled_literals]
    functions += [static_jumps]

    @wp.kernel
    def apply_all(out: wp.array3d[int]):
        i, j = wp.tid()
        if i == 11:
            return
        for k in range(len(functions)):
            out[i, j, k] = wp.static(functions[k])(i - 3, j - 3)

    (out,) = run(apply_all, (12, 11), np.zeros((12, 11, 7), np.int32), device=device)
    for i, j in np.ndindex(11, 11):
        assert out[i, j].tolist() == [f.__wrapped__(i - 3, j - 3) for f in functions], (i, j)
    assert not out[11].any()


def test_an_operand_that_is_not_needed_has_no_effect(device):
    @wp.func
    def visit(log: wp.array[int], value: int):
        log[0] = log[0] * 10 + value
        return value

    @wp.kernel
    def lazy(zero: int, log: wp.array[int]):
        if visit(log, 1) < zero and log[99] == 0:
            return
        if visit(log, 2) > zero or visit(log, 9) > zero:
            log[1] = visit(log, 3) if zero == 0 else visit(log, 9)
        if zero < visit(log, 4) < visit(log, 1) < visit(log, 9):
            return
        log[visit(log, 2)] += wp.where(zero == 0, visit(log, 5), visit(log, 6))

    assert run(lazy, 1, 0, np.zeros(3, np.int32), device=device)[0].tolist() == [12341256, 3, 5]


def test_printing(device, capfd):
    @wp.kernel
    def speak(i: int, x: float, big: wp.uint64):
        print(i)
        print(x)
        print(wp.vec3(x, 2.0, 1e-7))
        print(wp.mat22(1.0, 2.0, 3.0, x))
        print(i < 0)
        print("100% plain %n %s %d")
        print("mixed", i, wp.float16(x), big, 2**40, 0.1)
        wp.printf('"%d" \\ %5.2f%%\t%s ??/ */ é漢\x017\n', i, x, "it's %n")
        wp.printf("%u %x %lld %llu %c %-4d| %+.1e %6s\n", i, 255, wp.int64(i), big, 65, 7, x, "ab")

    wp.launch(speak, 1, [-3, 1.5, 2**64 - 1], device=device)
    wp.synchronize()
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr().out.splitlines()[-10:] == [
        "-3", "1.5", "1.5 2 1e-07", "1 2", "3 1.5", "True", "100% plain %n %s %d",
        f"mixed -3 1.5 {2**64 - 1} {2**40} 0.1", '"-3" \\  1.50%\tit\'s %n ??/ */ é漢\x017',
        f"{2**32 - 3} ff -3 {2**64 - 1} A 7   | +1.5e+00     ab",
    ]  # fmt: skip


def test_assert_is_checked_in_debug_mode_only(device, monkeypatch):
    def launch(x):
        @wp.kernel(module="unique")
        def positive(x: float):
            assert x > 0.0, 'say "why"'

        wp.launch(positive, 1, [x], device=device)
        wp.synchronize()

    launch(-1.0)
    monkeypatch.setattr(wp.config, "mode", "debug")
    launch(1.0)
    with pytest.raises(AssertionError, match=r'assert x > 0.0, \'say "why"'):
        launch(-1.0)
