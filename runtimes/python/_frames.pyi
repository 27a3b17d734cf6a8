"""The extension module that frames/ builds. A run is a series of Python frames with no C function between them."""

from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any

class State:
    """A thread's frames, context, `threading.local` values and running event loop."""

SUSPENDED: object

def new_state() -> State: ...
def call_in(state: State, function: Callable[..., Any], /, *values: Any) -> Any:
    """Calls the function on top of the state's frames. Returns `SUSPENDED` if it calls `unwind`."""

def entries(floor: FrameType | None, /) -> list[tuple[FrameType, FunctionType | None]]:
    """Returns each frame above `floor` that is calling C, from the top down, with the plain function that C called."""

def operands(frame: FrameType, count: int, /) -> list[Any]:
    """Returns the values in the last `count` slots of the stack of a frame that is calling C."""

def unwind(calls: list[tuple[FrameType, int, int]], /) -> Any:
    """Leaves all runs. Takes each one's top frame, and the operand count and length of its current instruction."""

def return_to(floor: FrameType | None, offset: int, /) -> None:
    """Makes the caller, which `call_in` called, return to the run above `floor`, this far after its instruction."""
