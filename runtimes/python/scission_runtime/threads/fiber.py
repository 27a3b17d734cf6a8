"""What the scheduler knows of a thread."""

import math
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from scission_runtime.threads.stack import Stack

#: Descriptors, each with the events of `select.poll` that are wanted.
type Interests = Sequence[tuple[int, int]]


@dataclass(slots=True, eq=False)
class Fiber:
    ident: int
    work: Callable[[], object]
    is_daemon: bool = False
    #: The request that started it, in an instance that serves many.
    origin: object = None
    stack: Stack = field(default_factory=Stack)

    has_ended: bool = False
    is_waiting: bool = False
    #: Whether it has been woken since it last looked at what it waits for.
    is_notified: bool = False
    deadline: float = math.inf
    interests: Interests = ()
    is_sleeping: bool = False
    #: Its wait ends by raising this.
    error: BaseException | None = None

    #: When it was last continued from suspension, and when it last became ready to run.
    resumed_at: float = 0
    ready_at: float = 0
    #: Whether the current request started it, or woke it.
    is_new: bool = True
    was_woken: bool = False
    #: Whether it has begun a job of a `ThreadPoolExecutor` in the current request.
    has_job: bool = False
    has_warned: bool = False

    @property
    def name(self) -> str:
        thread = vars(threading)["_active"].get(self.ident)
        return repr(thread.name if thread else self.ident)

    def warn_once(self, problem: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            print(f"the thread {self.name} {problem}", file=sys.stderr, flush=True)
