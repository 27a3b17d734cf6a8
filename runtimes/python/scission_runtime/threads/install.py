"""Puts the scheduler's locks, threads and sleep in place of the built-in ones."""

import _queue
import _thread
import importlib
import math
import sys
import threading
import time
from types import SimpleNamespace

from scission_runtime.threads import locks, pools, scheduler, sockets, starting, telemetry
from scission_runtime.wasi import built_ins

_sleep, _monotonic = time.sleep, time.monotonic


def _shared_sleep(seconds: float, /) -> None:
    if not scheduler.others or not isinstance(seconds, int | float) or not 0 <= seconds < math.inf:
        return _sleep(seconds)
    fiber, deadline = scheduler.current, _monotonic() + seconds
    fiber.is_sleeping = True
    try:
        scheduler.pause(deadline, (), scheduler.patience_in_all())
        while _monotonic() < deadline:
            scheduler.pause(deadline, (), scheduler.patience_in_all())
    finally:
        fiber.is_sleeping = False


def _allocate_lock() -> locks.Lock:
    return locks.Lock()


def adapt() -> None:
    # No thread is switched during an import unless it waits, so imports keep the faster locks.
    vars(importlib.import_module("importlib._bootstrap"))["_thread"] = SimpleNamespace(**vars(_thread))
    native_lock = _thread.LockType
    before = {module: vars(module).copy() for module in (_queue, _thread, time)}
    vars(_queue).update(SimpleQueue=locks.SimpleQueue)
    vars(_thread).update(LockType=locks.Lock, lock=locks.Lock, RLock=locks.RLock, _ThreadHandle=starting.Handle)
    built_ins.replace(_thread, allocate_lock=_allocate_lock, get_ident=starting.get_ident)
    built_ins.replace(_thread, start_joinable_thread=starting.start_joinable_thread)
    built_ins.replace(_thread, start_new_thread=starting.start_new_thread)
    built_ins.replace(time, sleep=_shared_sleep)

    # Modules that are already imported have copies, such as `threading.Lock`.
    replacements = {
        id(old): vars(module)[name]
        for module, fields in before.items()
        for name, old in fields.items()
        if vars(module)[name] is not old
    }
    for module in [module for name, module in sys.modules.items() if not name.startswith("scission_runtime.")]:
        fields = vars(module)
        fields.update({name: replacements[id(old)] for name, old in fields.items() if id(old) in replacements})
        # Waiting for a native lock, such as the one that all pools share, would stop the instance.
        fields.update({name: locks.Lock() for name, old in fields.items() if type(old) is native_lock})
    handle = vars(threading.main_thread())["_os_thread_handle"] = starting.Handle()
    handle.ident = scheduler.main.ident

    pools.adapt()
    sockets.adapt()
    telemetry.adapt()
