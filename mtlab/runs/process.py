"""Settings for the processes that mtlab starts itself. The library never applies them."""

import gc


def tune_process() -> None:
    """Make the garbage collector and the allocator suit a command, a worker or a kernel."""
    # Imports make very many objects that are never garbage. Searching them for cycles would take
    # a quarter of a short run.
    gc.set_threshold(100_000)
    # Until it has seen a large block freed, glibc returns each freed array to the system and
    # faults its pages in again, which costs solvers up to two thirds of their time.
    bytes(32_000_000)
