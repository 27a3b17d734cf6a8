"""Runs threads one at a time, and switches when the running one waits.

A waiting thread is suspended if its stack allows. A pinned one instead runs the scheduler on top of itself, and then
cannot continue until the pinned threads above it have.
"""

import _thread
import itertools
import math
import select
import sys
from collections import deque
from collections.abc import Callable
from time import monotonic, sleep
from typing import Protocol

from scission_runtime.threads import lingering
from scission_runtime.threads.fiber import Fiber, Interests

#: A switch costs far more than a native one, so this is longer than CPython's own interval.
_SLICE_SECONDS = 0.02
#: A pinned thread that lets others run may get stuck beneath them, so it first goes on alone for this long.
_PATIENCE_SECONDS = 1
#: The pools' jobs that loading leaves must not use up the time that loading has.
_LOADING_JOB_SECONDS = 10
#: Each pinned thread uses some of the one C stack.
_MOST_PINNED = 16
#: How long a pinned thread may hold up those beneath it.
_STALL_SECONDS = 10
_PINNED = (
    "cannot be paused where it is: in a generator, a coroutine, a special method, an import, a callback from native "
    "code or a loop that never waits"
)
_sleep, _poll, _import_code = sleep, select.poll, vars(sys.modules["importlib._bootstrap"])["_find_and_load"].__code__


class Observer(Protocol):
    def origin(self) -> object:
        """Returns what a thread that starts now inherits."""

    def follow(self) -> None:
        """Is called when a thread starts or continues."""


main = Fiber(_thread.get_ident(), lambda: None)
current = main
#: The threads that have not ended, by identity. The main thread is not among them.
others: dict[int, Fiber] = {}
#: Set in an instance that serves many requests, where the main thread's work is an event loop that never ends.
observer: Observer | None = None

_idents = itertools.count(main.ident + 1)
_ready: deque[Fiber] = deque()
_timed: set[Fiber] = set()
_watching: set[Fiber] = set()
#: The pinned threads that are waiting, from the bottom of the C stack up.
_pinned: list[Fiber] = []
#: No deadline is earlier than this.
_earliest = math.inf
_slice_end = 0.0
_polled_at = 0.0
#: False while the scheduler's own code runs, where a finalizer must not cause a switch.
_may_switch = False
_time_limit = math.inf
_is_request = False
#: Set once the main thread's work has ended, if there are other threads.
_lingering: lingering.Lingering | None = None


def run[T](work: Callable[[], T], seconds: float = math.inf, is_request: bool = False) -> T:
    """Runs work as the main thread, and then what it leaves to other threads, for at most so long in all."""
    global _lingering, _time_limit, _is_request
    results: list[T] = []
    now = monotonic()
    main.work, main.has_ended = lambda: results.append(work()), False
    _lingering, _time_limit, _is_request = None, now + seconds, is_request
    if others:
        _expire(now)
        _ready.append(main)
    else:
        _step(main, now)
    if others:
        _schedule(None, 0)
        lingering.pause(list(others.values()), is_request)
    # The work refers to its request, which can now be freed.
    del main.work
    if main.error:
        error, main.error = main.error, None
        raise error
    return results[0]


def spawn(work: Callable[[], object], is_daemon: bool) -> Fiber:
    fiber = Fiber(next(_idents), work, is_daemon, observer and observer.origin())
    others[fiber.ident] = fiber
    _ready.append(fiber)
    return fiber


def has_ready_threads() -> bool:
    return bool(_ready)


def wake(fiber: Fiber) -> None:
    fiber.is_notified = fiber.was_woken = True
    _make_ready(fiber)


def wake_one(waiters: deque[Fiber]) -> None:
    wake(waiters.popleft())
    # The first may be stuck beneath this one.
    if _pinned and _pinned[-1] in waiters:
        wake(_pinned[-1])


def wait_for(attempt: Callable[[], bool], waiters: deque[Fiber], timeout: float | None) -> bool:
    """Repeats the attempt whenever this thread is woken from among the waiters. Returns false if time runs out."""
    fiber, deadline = current, math.inf if timeout is None else monotonic() + timeout
    while True:
        waiters.append(fiber)
        try:
            if attempt():
                return True
            if deadline <= monotonic():
                return False
            pause(deadline)
        finally:
            if fiber in waiters:
                waiters.remove(fiber)


def pause(deadline: float, interests: Interests = (), alone_until: float = 0) -> None:
    """Lets other threads run until the deadline, an event or `wake`. It may return early.

    If the thread is pinned, then only the main thread may run before `alone_until`.
    """
    global _may_switch, _earliest, current, _slice_end
    fiber = current
    if fiber.is_notified:
        fiber.is_notified = False
        return
    if not (_may_switch and others):
        if deadline == math.inf and not interests:
            raise _deadlock(fiber)
        _block(deadline, interests)
        return
    _may_switch = False
    fiber.is_waiting, fiber.deadline, fiber.interests = True, deadline, interests
    if deadline < math.inf:
        _timed.add(fiber)
        _earliest = min(_earliest, deadline)
    if interests:
        _watching.add(fiber)
    if fiber.is_notified:
        _make_ready(fiber)
    try:
        if not fiber.stack.suspend():
            _pinned.append(fiber)
            try:
                _schedule(fiber, math.inf if alone_until and len(_pinned) > _MOST_PINNED else alone_until)
            finally:
                _pinned.pop()
            _slice_end = monotonic() + _SLICE_SECONDS
    except BaseException:
        # There was no memory or stack left to switch with.
        _make_ready(fiber)
        _ready.remove(fiber)
        raise
    finally:
        current, _may_switch, fiber.is_notified = fiber, True, False
        if observer:
            observer.follow()
    if fiber.error:
        error, fiber.error = fiber.error, None
        raise error


def patience() -> float:
    """Returns the `alone_until` of a wait that needs no other thread.

    Others often run the same code, and would then be pinned while they wait for a lock that this one holds.
    """
    until = monotonic() + _PATIENCE_SECONDS
    # One that waits again and again must not keep other requests' threads from running for ever.
    return min(until, current.resumed_at + _STALL_SECONDS) if observer and current is not main else until


def patience_in_all() -> float:
    """The same for a wait that may be repeated until another thread acts."""
    return 0 if current is main else current.resumed_at + _PATIENCE_SECONDS


def checkpoint(is_urgent: bool = False, pinned_seconds: float = _PATIENCE_SECONDS) -> None:
    """Lets other threads run if one is overdue, or if this one has had its turn."""
    global _slice_end
    if not (_may_switch and (_ready or _timed or _watching or _lingering)):
        return
    now = monotonic()
    if not (is_urgent or now >= _earliest or (now >= _slice_end and (_ready or _watching or _lingering))):
        return
    if current.stack.is_pinned():
        if now < _slice_end + pinned_seconds:
            return
        # Another thread could otherwise see a module that is only partly imported.
        if _is_importing():
            _slice_end = now
            return
    pause(now, (), patience_in_all())


def _is_importing() -> bool:
    frame = sys._getframe()
    while frame.f_back and frame.f_code is not _import_code:
        frame = frame.f_back
    return frame.f_code is _import_code


def _make_ready(fiber: Fiber) -> None:
    if fiber.is_waiting:
        fiber.is_waiting, fiber.ready_at = False, monotonic()
        _timed.discard(fiber)
        _watching.discard(fiber)
        _ready.append(fiber)


def _schedule(pinned: Fiber | None, alone_until: float) -> None:
    """Runs threads until the pinned one may continue or, at the bottom of the stack, until none is left to run."""
    while others or not main.has_ended:
        now = monotonic()
        _expire(now)
        if _watching and now >= _polled_at + _SLICE_SECONDS:
            _await_events(now)
        if not _lingering:
            until = _check_time_limit(now)
        elif _ready and not pinned and _lingering.has_just_begun(now):
            until = now
        else:
            until = _lingering.until([one for one in list(others.values()) if one not in _pinned[:-1]], pinned)
            if now >= until:
                if not pinned:
                    return
                _stop(pinned, "had not ended by the end of the request")
                alone_until = math.inf
        if pinned and len(_pinned) > 1:
            until = min(until, _check_for_stall(pinned, now))
        if fiber := _take_ready(pinned, now < alone_until):
            if fiber is pinned:
                return
            _step(fiber, now)
        elif _timed or _watching:
            _await_events(min(_earliest, until, alone_until if now < alone_until else math.inf))
        else:
            _break_deadlock(pinned)


def _take_ready(pinned: Fiber | None, is_alone: bool) -> Fiber | None:
    for fiber in list(_ready) if pinned else itertools.islice(_ready, 1):
        if fiber is pinned or (fiber not in _pinned and (fiber is main or not is_alone)):
            _ready.remove(fiber)
            return fiber
    return None


def _step(fiber: Fiber, now: float) -> None:
    global current, _may_switch, _slice_end
    caller, has_ended = current, True
    current, fiber.resumed_at, _slice_end = fiber, now, now + _SLICE_SECONDS
    try:
        has_ended = fiber.stack.advance(_begin)
    finally:
        current, _may_switch = caller, False
        if has_ended and fiber is main:
            main.has_ended = True
            if others:
                _begin_lingering()
        elif has_ended:
            del others[fiber.ident]


def _begin_lingering() -> None:
    global _lingering
    now = monotonic()
    _lingering = lingering.Lingering(now, _time_limit if _is_request else now + _LOADING_JOB_SECONDS)
    if not _is_request:
        for other in others.values():
            other.is_new = other.was_woken = False


def _begin() -> None:
    global _may_switch
    _may_switch = True
    try:
        if observer:
            observer.follow()
        current.work()
    except BaseException as error:
        # It must not reach a pinned thread, on top of which this one may be running.
        current.error = error
    finally:
        _may_switch = False


def _expire(now: float) -> None:
    global _earliest
    if now >= _earliest:
        for fiber in sorted([fiber for fiber in list(_timed) if fiber.deadline <= now], key=_by_deadline):
            _make_ready(fiber)
        _earliest = min([fiber.deadline for fiber in list(_timed)], default=math.inf)


def _by_deadline(fiber: Fiber) -> float:
    return fiber.deadline


def _await_events(deadline: float) -> None:
    global _polled_at
    watching = list(_watching)
    found = _block(deadline, [interest for fiber in watching for interest in fiber.interests])
    _polled_at = monotonic()
    for fiber in watching:
        if any(descriptor in found for descriptor, _ in fiber.interests):
            _make_ready(fiber)


def _block(deadline: float, interests: Interests) -> set[int]:
    """Stops the whole instance until the deadline or an event. Returns the descriptors that need attention."""
    # A long wait would overflow the C library's timeout.
    seconds = min(max(deadline - monotonic(), 0), 3600)
    if not interests:
        _sleep(seconds)
        return set()
    wanted: dict[int, int] = {}
    poll = _poll()
    for descriptor, events in interests:
        wanted[descriptor] = wanted.get(descriptor, 0) | events
        poll.register(descriptor, wanted[descriptor])
    try:
        return {descriptor for descriptor, _ in poll.poll(seconds * 1000)}
    except OSError:
        # One of them was closed. Its thread will find that out for itself.
        return set(wanted)


def _stuck_beneath() -> list[Fiber]:
    return [fiber for fiber in _pinned[:-1] if not fiber.is_waiting]


def _check_time_limit(now: float) -> float:
    """Returns when to check again. A thread with a timer hides a deadlock, which then lasts until the time limit."""
    if now < _time_limit:
        return _time_limit
    states = ", ".join(f"{one.name} ({'waiting' if one.is_waiting else 'running'})" for one in others.values())
    main.warn_once(f"has not ended, and the request is about to time out; the other threads are {states}")
    return math.inf


def _check_for_stall(pinned: Fiber, now: float) -> float:
    """Returns when to check again."""
    for stuck in _stuck_beneath():
        if now < stuck.ready_at + _STALL_SECONDS:
            return stuck.ready_at + _STALL_SECONDS
        if pinned.is_daemon and not pinned.has_job:
            _stop(pinned, f"held up {stuck.name} for {_STALL_SECONDS} s")
        elif _waits_in_vain(pinned):
            _break_deadlock(pinned)
        else:
            pinned.warn_once(f"has held up {stuck.name} for {_STALL_SECONDS} s, because it {_PINNED}")
    return math.inf


def _waits_in_vain(pinned: Fiber) -> bool:
    """Whether only daemons' timers and sockets could still wake it."""
    if observer:
        # The event loop always might, so a wait for a lock has to be taken for a deadlock.
        return pinned.is_waiting and not (pinned.interests or pinned.is_sleeping)
    can_run = any(fiber not in _pinned for fiber in _ready)
    return pinned.is_waiting and not can_run and all(one.is_daemon and not one.has_job for one in _timed | _watching)


def _stop(fiber: Fiber, reason: str) -> None:
    if not fiber.error:
        fiber.has_warned = False
        fiber.warn_once(f"was stopped with SystemExit: it {reason}, and it {_PINNED}")
        fiber.error = SystemExit()
    _make_ready(fiber)


def _break_deadlock(pinned: Fiber | None) -> None:
    stuck = _stuck_beneath()
    victim = pinned if pinned and (stuck or main in _pinned) else main
    if stuck:
        victim.error = RuntimeError(f"the thread {victim.name} waits for {stuck[-1].name}, but each {_PINNED}")
    else:
        victim.error = _deadlock(victim)
    _make_ready(victim)


def _deadlock(fiber: Fiber) -> RuntimeError:
    names = ", ".join(other.name for other in [main, *others.values()] if other is not fiber)
    cause = f"every other thread is waiting too: {names}" if names else "there is no other thread"
    return RuntimeError(f"this wait in the thread {fiber.name} would never end, because {cause}")
