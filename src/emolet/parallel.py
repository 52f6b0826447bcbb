"""Working on several clips at once, each on one thread."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

# Each thread holds Python's lock for part of its time, which bounds the gain.
MOST_THREADS = 4


def in_parallel[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, on as many threads as torch may use. It takes only a few items ahead.

    On a CPU this is faster than splitting each operation among threads, and rounds as one thread does.
    """
    import torch  # The Snakefile reads the number above.

    allowed, items = torch.get_num_threads(), iter(items)
    first = list(islice(items, min(allowed, MOST_THREADS)))
    if len(first) < 2:
        yield from map(work, chain(first, items))
        return
    pool = ThreadPoolExecutor(len(first), initializer=torch.set_num_threads, initargs=(1,))
    running: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            running.append(pool.submit(work, item))
            if len(running) > 2 * len(first):
                yield running.popleft().result()
        yield from (future.result() for future in running)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(allowed)  # The pool's setting would pass to every later thread.
