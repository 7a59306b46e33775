"""Work through a list on all cores, with a progress bar if it takes long."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from eigenfaces.arrays import batches

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def with_progress(items: Iterable[Item], task: str | None, total: int) -> Iterable[Item]:
    """Show a bar on standard error, if that is a terminal and the work outlasts a moment."""
    if not task or total < 2 or not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {remaining} left"
    bar: Iterable[Item] = tqdm(items, task, total, leave=False, delay=0.5, bar_format=layout)
    return bar


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], task: str | None = None
) -> Iterable[Result]:
    """`map`, in order, on threads: numpy and Pillow let go of the interpreter lock."""
    if len(items) < 2:
        return map(work, items)
    return with_progress(_threaded(work, items), task, len(items))


def _threaded(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    from threadpoolctl import threadpool_limits

    # Few results wait at a time, which bounds memory and lets Ctrl-C take effect at once.
    waiting: deque[Future[Result]] = deque()
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(CORES) as pool:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * CORES:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def in_processes(
    work: Callable[[Item], Result], items: Sequence[Item], task: str | None = None
) -> Iterable[Result]:
    """The same for work that holds the lock. It costs a start-up, and a copy of all that passes."""
    from joblib import Parallel, delayed

    pool = Parallel(
        CORES,
        backend="loky",
        batch_size=1,
        max_nbytes=None,  # no copies of faces in temporary files
        idle_worker_timeout=5,
        initializer=_start_worker,
        initargs=(Path.cwd(),),
    )
    # In rounds, so that nothing is under way if the caller stops asking.
    rounds = (pool(map(delayed(work), some)) for some in batches(items, 10 * CORES))
    return with_progress((result for done in rounds for result in done), task, len(items))


def _start_worker(folder: Path) -> None:
    os.chdir(folder)  # as an argument, it also keeps workers from being reused in another folder
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
