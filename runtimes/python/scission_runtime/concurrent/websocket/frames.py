"""wsproto's framing, which is one module that needs only the standard library.

It is loaded by its path and under a private name, so a function imports its own wsproto, or none.
"""

import importlib.util
from typing import TYPE_CHECKING

from scission_runtime.system import PRIVATE

__all__ = ["frame_protocol"]

if TYPE_CHECKING:
    from wsproto import frame_protocol
else:
    _spec = importlib.util.spec_from_file_location(__name__, f"{PRIVATE}/wsproto/frame_protocol.py")
    frame_protocol = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(frame_protocol)
