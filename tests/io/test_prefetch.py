"""Work in the background."""

import threading

import pytest

from treadle.io._prefetch import map_ahead, run_ahead


def test_results_keep_their_order_when_calls_end_out_of_it():
    ended = [threading.Event() for _ in range(4)]

    def wait_for_next(index):
        assert index == 3 or ended[index + 1].wait(60)
        ended[index].set()
        return index

    assert list(map_ahead(wait_for_next, range(4), threads=4, depth=4)) == [0, 1, 2, 3]


@pytest.mark.parametrize("ahead", [lambda x: map_ahead(abs, x, 2, 4), lambda x: run_ahead(x, 4)])
def test_a_failing_source_raises_in_its_turn(ahead):
    results = ahead(6 // n for n in (2, 1, 0))
    assert (next(results), next(results)) == (3, 6)
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_generator_is_bounded_and_closed_on_its_own_thread():
    threads = []

    def source():
        try:
            while True:
                threads.append(threading.current_thread())
                yield
        finally:
            threads.append(threading.current_thread())

    generator = source()
    results = run_ahead(generator, 2)
    next(results)
    results.close()
    assert generator.gi_frame is None
    assert len(threads) <= 4
    (thread,) = set(threads)
    assert not thread.is_alive()
