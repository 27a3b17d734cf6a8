"""The extension module that frames/ builds. A run is a series of Python frames with no C function between them."""

from collections.abc import Callable
from types import FrameType
from typing import Any

class State:
    """A thread's frames, context, `threading.local` values and running event loop."""

def new_state() -> State: ...
def call_in(state: State, function: Callable[..., Any], /, *values: Any) -> Any:
    """Calls the function on top of the state's frames. It returns early if the function calls `unwind`."""

def entries(floor: FrameType | None, /) -> list[tuple[FrameType, object]]:
    """Returns each frame above `floor` that is calling C, from the top down, with the function or generator called."""

def operands(frame: FrameType, count: int, /) -> list[Any]:
    """Returns the values in the last `count` slots of the stack of a frame that is calling C."""

def unwind(calls: list[tuple[FrameType, int, int]], placeholder: object, /) -> Any:
    """Leaves all runs. Takes each one's top frame, and the operand count and length of its current instruction.

    The innermost run returns the placeholder to C, and each of the others returns what C then gives it.
    """

def return_to(floor: FrameType | None, offset: int, /) -> None:
    """Makes the caller, which `call_in` called, return to the run above `floor`, this far after its instruction."""

def watch_contexts(callback: Callable[[], object], /) -> None:
    """Calls back whenever a `Context` has been entered or left."""
