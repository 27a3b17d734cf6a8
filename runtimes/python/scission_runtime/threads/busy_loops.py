"""Lets other threads run during a `while` loop that never waits.

Watching a loop slows it, so this covers only a thread's own function and the function that starts the thread.
"""

import dis
import inspect
import sys
import threading
from functools import partial
from types import CodeType, FrameType

from scission_runtime.system import LIBRARY
from scission_runtime.threads import scheduler

#: `sys.monitoring` reserves this id for no kind of tool.
_TOOL = 4
#: Reading the clock costs more than an iteration does.
_ITERATIONS_PER_CHECK = 200
_TURN_SECONDS = 0.1
#: Its modules are loaded from the first of these if they are in the image.
_LIBRARY = ("/python/", LIBRARY)
_iterations = 0


def watch(thread: threading.Thread) -> None:
    if sys.monitoring.get_tool(_TOOL) is None:
        sys.monitoring.use_tool_id(_TOOL, __name__)
        sys.monitoring.register_callback(_TOOL, sys.monitoring.events.JUMP, _on_jump)
    target = getattr(thread, "_target", None) or thread.run
    target = inspect.unwrap(target.func if isinstance(target, partial) else target)
    starter: FrameType | None = sys._getframe()
    while starter and starter.f_globals.get("__name__", "").startswith(("threading", "scission_runtime.")):
        starter = starter.f_back
    for code in (getattr(target, "__code__", None), starter and starter.f_code):
        if isinstance(code, CodeType) and not code.co_filename.startswith(_LIBRARY):
            sys.monitoring.set_local_events(_TOOL, code, sys.monitoring.events.JUMP)


def _on_jump(code: CodeType, source: int, target: int) -> object:
    global _iterations
    if target > source or code.co_code[target] == dis.opmap["FOR_ITER"]:
        return sys.monitoring.DISABLE
    _iterations += 1
    if not _iterations % _ITERATIONS_PER_CHECK:
        scheduler.checkpoint(pinned_seconds=_TURN_SECONDS)
    return None
