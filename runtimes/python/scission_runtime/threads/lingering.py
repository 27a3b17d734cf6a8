"""Decides how long an instance keeps running its threads after a response.

An instance that lingers takes no other request, so it stays only for work that this request seems to have left.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from scission_runtime.threads.fiber import Fiber

#: A daemon is often a loop, which would use all of its time.
_DAEMON_SECONDS = 3
_THREAD_SECONDS = 10
#: An old worker that waits with a timeout is most likely back at its queue, unless it is briefly gathering a batch.
_BATCH_SECONDS = 1
#: These libraries' threads have timeouts only for housekeeping, which can wait for the next request.
_HOUSEKEEPERS = ("'AnyIO worker", "'OtelBatch", "'sentry.monitor", "'tqdm_monitor")


@dataclass(slots=True)
class Lingering:
    start: float
    #: Shortly before the host would stop the instance.
    end: float

    def has_just_begun(self, now: float) -> bool:
        """Whether any thread that is ready may run."""
        return now < min(self.start + _DAEMON_SECONDS, self.end)

    def until(self, fibers: Iterable[Fiber], pinned: Fiber | None) -> float:
        """Returns the last time at which one of the fibers may still be worth waiting for."""
        limits = ((fiber, min(self.start + _allowance(fiber, fiber is pinned), self.end)) for fiber in fibers)
        return max((limit for fiber, limit in limits if _may_run_by(fiber, limit)), default=-math.inf)


def _allowance(fiber: Fiber, is_pinned: bool) -> float:
    if fiber.has_job:
        return math.inf
    # It cannot be paused, so it will have to be stopped.
    if is_pinned:
        return _THREAD_SECONDS
    if _keeps_house(fiber):
        return -math.inf
    if not fiber.is_waiting or fiber.is_new or (fiber.was_woken and (fiber.is_sleeping or fiber.interests)):
        return _DAEMON_SECONDS if fiber.is_daemon else _THREAD_SECONDS
    return _BATCH_SECONDS if fiber.was_woken else -math.inf


def _keeps_house(fiber: Fiber) -> bool:
    is_at_work = not fiber.is_waiting or fiber.interests or (fiber.is_sleeping and fiber.was_woken)
    return not is_at_work and fiber.name.startswith(_HOUSEKEEPERS)


def _may_run_by(fiber: Fiber, limit: float) -> bool:
    return not fiber.is_waiting or bool(fiber.interests) or (fiber.deadline <= limit and fiber.deadline < math.inf)


def pause(fibers: Iterable[Fiber], is_request: bool) -> None:
    """Names the threads that would go on by themselves if the instance kept running."""
    for fiber in fibers:
        if is_request and _may_run_by(fiber, math.inf) and not _keeps_house(fiber):
            fiber.warn_once(
                "has not ended, and is paused until this instance's next request; its remaining work is lost if the "
                "instance stops first. Join it in the request, or use a timer trigger for periodic work"
            )
        fiber.is_new = fiber.was_woken = fiber.has_job = False
