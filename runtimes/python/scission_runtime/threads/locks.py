"""The locks of `_thread` and the queue of `_queue`, on the scheduler. All of `threading`'s waits are made of these."""

import _thread
import queue
from collections import deque
from types import GenericAlias
from typing import Any, NoReturn

from scission_runtime.threads import scheduler
from scission_runtime.threads.fiber import Fiber

_others = scheduler.others


def _check_timeout(blocking: bool, timeout: float) -> None:
    if not blocking:
        raise ValueError("can't specify a timeout for a non-blocking call")
    if timeout < 0:
        raise ValueError("timeout value must be a non-negative number")
    if timeout > _thread.TIMEOUT_MAX:
        raise OverflowError("timeout value is too large")


class _Mutex:
    __slots__ = ("__weakref__", "_owner", "_waiters", "_was_wanted")

    def __init__(self) -> None:
        self._at_fork_reinit()

    def _at_fork_reinit(self) -> None:
        self._owner: int | None = None
        #: Most locks never need this, and it is large.
        self._waiters: deque[Fiber] | None = None
        self._was_wanted = False

    def locked(self) -> bool:
        return self._owner is not None

    def _try(self) -> bool:
        ident = scheduler.current.ident
        if self._owner is None:
            self._owner = ident
            return True
        return False

    def _acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1:
            _check_timeout(blocking, timeout)
        if _others:
            # Otherwise a thread that takes the lock in a loop would never let the one that it woke have it.
            was_wanted, self._was_wanted = self._was_wanted, False
            scheduler.checkpoint(was_wanted)
        if self._owner is None:
            self._owner = scheduler.current.ident
            return True
        if not blocking:
            return False
        self._waiters = self._waiters if self._waiters is not None else deque()
        return scheduler.wait_for(self._try, self._waiters, None if timeout == -1 else timeout)

    def _release(self, _kind: object = None, _error: object = None, _trace: object = None, /) -> None:
        if self._owner is None:
            raise RuntimeError("release unlocked lock")
        self._owner = None
        if self._waiters:
            self._was_wanted = True
            scheduler.wake_one(self._waiters)

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot pickle '_thread.{type(self).__name__}' object")

    def __repr__(self) -> str:
        return f"<{'locked' if self.locked() else 'unlocked'} _thread.{type(self).__name__} object at {id(self):#x}>"


class Lock(_Mutex):
    __slots__ = ()

    def __enter__(self) -> bool:
        if _others or self._owner is not None:
            return self._acquire()
        self._owner = scheduler.current.ident
        return True

    acquire = acquire_lock = _Mutex._acquire
    release = release_lock = __exit__ = _Mutex._release
    locked_lock = _Mutex.locked


Lock.__name__ = "lock"


class RLock(_Mutex):
    __slots__ = ("_count",)

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if self._owner == scheduler.current.ident:
            self._count += 1
        elif self._acquire(blocking, timeout):
            self._count: int = 1
        else:
            return False
        return True

    def __enter__(self) -> bool:
        if _others or self._owner is not None:
            return self.acquire()
        self._owner, self._count = scheduler.current.ident, 1
        return True

    def release(self, _kind: object = None, _error: object = None, _trace: object = None, /) -> None:
        if self._owner != scheduler.current.ident:
            raise RuntimeError("cannot release un-acquired lock")
        if self._count > 1:
            self._count -= 1
        elif self._waiters:
            self._release()
        else:
            self._owner = None

    __exit__ = release

    def _is_owned(self) -> bool:
        return self._owner == scheduler.current.ident

    def _recursion_count(self) -> int:
        return self._count if self._is_owned() else 0

    def _release_save(self) -> tuple[int, int]:
        if self._owner is None:
            raise RuntimeError("cannot release un-acquired lock")
        state = self._count, self._owner
        self._release()
        return state

    def _acquire_restore(self, state: tuple[int, int]) -> None:
        self._acquire()
        self._count, self._owner = state


class SimpleQueue:
    """Unlike the library's own in Python, this allows `put` in a finalizer."""

    def __init__(self) -> None:
        self._items: deque[Any] = deque()
        self._waiters: deque[Fiber] = deque()

    def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        self._items.append(item)
        if self._waiters:
            scheduler.wake_one(self._waiters)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        if block and timeout is not None and timeout < 0:
            raise ValueError("'timeout' must be a non-negative number")
        scheduler.checkpoint()
        if self._items or (block and scheduler.wait_for(lambda: bool(self._items), self._waiters, timeout)):
            return self._items.popleft()
        raise queue.Empty

    def put_nowait(self, item: Any) -> None:
        self.put(item)

    def get_nowait(self) -> Any:
        return self.get(block=False)

    def empty(self) -> bool:
        scheduler.checkpoint()
        return not self._items

    def qsize(self) -> int:
        return len(self._items)

    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]
