import multiprocessing
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import mtlab
from mtlab.numerics.threads import in_bands, in_threads, serial_blas, together


@pytest.fixture
def set_threads():
    yield mtlab.set_threads
    mtlab.set_threads(None)


def meet():
    """Returns only if two jobs really run at once."""
    barrier = threading.Barrier(2, timeout=20)
    return sorted(together(barrier.wait, barrier.wait))


def test_nested_maps_keep_their_order_with_more_jobs_than_helpers(set_threads):
    set_threads(64)
    table = in_threads(lambda row: in_threads(lambda column: row * column, range(70)), range(70))
    assert np.array_equal(table, np.outer(range(70), range(70)))


@pytest.mark.parametrize("failing", [0, 1])
def test_an_error_in_either_thread_reaches_the_caller(set_threads, failing):
    set_threads(2)
    barrier = threading.Barrier(2, timeout=20)

    def job(index):
        barrier.wait()
        return 1 / (index != failing)

    with pytest.raises(ZeroDivisionError):
        in_threads(job, [0, 1])


def test_many_nested_calls_use_one_thread_a_core(set_threads):
    """Each further thread would keep a heap of its own, and a long clip's memory would creep up."""
    set_threads(2)

    def job(_):
        time.sleep(0.001)
        return threading.get_ident()

    used = [in_threads(lambda _: in_threads(job, range(3)), range(3)) for _ in range(10)]
    assert len(np.unique(used)) <= 2


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:This process.*multi-threaded")
def test_a_forked_process_gets_helpers_of_its_own(set_threads):
    set_threads(2)
    assert meet() == [0, 1]
    child = multiprocessing.get_context("fork").Process(target=meet)
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("shape", [(2, 2), (1000, 700), (2, 900_000)])
def test_bands_cover_each_row_once(set_threads, shape):
    set_threads(5)
    seen = []
    in_bands(lambda band: seen.extend(range(shape[0])[band]), shape)
    assert sorted(seen) == list(range(shape[0]))


def test_results_do_not_depend_on_the_number_of_cores(set_threads):
    frames = np.random.default_rng(0).integers(256, size=(3, 700, 900, 3), dtype=np.uint8)
    model = mtlab.MixedStateModel(-1.5, 1.0, 0.1, [0.2] * 4, [0.1] * 4)
    results = []
    for count in (1, 3):
        set_threads(count)
        results.append((mtlab.motion_maps(frames, window=5), model.sample((500, 300), sweeps=3)))
    for alone, shared in zip(*results, strict=True):
        assert np.array_equal(alone, shared)


def test_one_thread_does_all_the_work_itself(set_threads):
    set_threads(1)
    assert set(in_threads(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


def test_overlapping_calls_leave_blas_as_it_was():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = serial_blas(), serial_blas()
    with threadpool_limits(2, "blas"):
        before = counts()
        first.__enter__()
        second.__enter__()
        assert 1 in counts() or not before
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert counts() == before
