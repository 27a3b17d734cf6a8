"""Gives timeouts their usual outcome, although a pool's work has already run by the time that anything waits for it.

The caller has a clock of its own, which stops while a pool works and catches up when the caller waits.
"""

import concurrent.futures
import math
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, _base
from types import SimpleNamespace
from typing import Any

_as_completed, _wait, _monotonic = _base.as_completed, _base.wait, time.monotonic
_seconds_behind = 0.0


def _now() -> float:
    return _monotonic() - _seconds_behind


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else _now() + max(timeout, 0)


def wait_until(due: float, deadline: float = math.inf) -> None:
    global _seconds_behind
    _seconds_behind -= max(min(due, deadline) - _now(), 0)
    if due > deadline:
        raise TimeoutError


class Finished(Future[Any]):
    def __init__(self, work: Callable[[], Any]) -> None:
        global _seconds_behind
        super().__init__()
        start = _now()
        try:
            self.set_result(work())
        except BaseException as error:
            self.set_exception(error)
        #: When a thread would have finished, by the caller's clock.
        self.due = _now()
        _seconds_behind += self.due - start

    def result(self, timeout: float | None = None) -> Any:
        wait_until(self.due, _deadline(timeout))
        return super().result()

    def exception(self, timeout: float | None = None) -> BaseException | None:
        wait_until(self.due, _deadline(timeout))
        return super().exception()

    def done(self) -> bool:
        wait_until(self.due)
        return True

    def add_done_callback(self, fn: Callable[[Future[Any]], object]) -> None:
        wait_until(self.due)
        super().add_done_callback(fn)


def _due(future: Future[Any]) -> float:
    return future.due if isinstance(future, Finished) else 0


def as_completed(fs: Iterable[Future[Any]], timeout: float | None = None) -> Iterator[Future[Any]]:
    deadline, futures = _deadline(timeout), set(fs)
    finished = {future for future in futures if isinstance(future, Finished)}
    for future in sorted(finished, key=_due):
        wait_until(future.due, deadline)
        yield future
    yield from _as_completed(futures - finished, timeout)


def wait(fs: Iterable[Future[Any]], timeout: float | None = None, return_when: str = ALL_COMPLETED) -> Any:
    deadline = _deadline(timeout)
    done, not_done = _wait(fs, timeout, return_when)
    failed = {future for future in done if not future.cancelled() and Future.exception(future)}
    enough = done if return_when == FIRST_COMPLETED else set() if return_when == ALL_COMPLETED else failed
    end = min(deadline, max(map(_due, done), default=0), *map(_due, enough))
    wait_until(end)
    end = max(end, _now())
    late = {future for future in done if _due(future) > end}
    return _base.DoneAndNotDoneFutures(done - late, not_done | late)


def adapt() -> None:
    vars(concurrent.futures).update(as_completed=as_completed, wait=wait)
    # `Executor.map` counts its timeout by this.
    vars(_base)["time"] = SimpleNamespace(monotonic=_now)
