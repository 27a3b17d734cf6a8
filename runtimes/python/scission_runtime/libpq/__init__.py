"""What psycopg 3 needs of libpq, in Python, over the function's own sockets and TLS.

It takes the place of psycopg's wrapper of that library. The rest of psycopg, and so Django's backend, is unchanged.
"""

import importlib
import sys
from types import ModuleType
from typing import Any

from scission_runtime.wasi.imports import after_import

#: `psycopg.pq.misc` imports these, only to find the real library.
_UNUSED = ("ctypes", "ctypes.util")


def _stand_in(_module: Any) -> None:
    missing = [name for name in _UNUSED if name not in sys.modules]
    sys.modules.update((name, ModuleType(name)) for name in missing)
    try:
        importlib.import_module("psycopg.pq.misc")
    finally:
        for name in missing:
            del sys.modules[name]
    sys.modules["psycopg.pq.pq_ctypes"] = importlib.import_module(f"{__name__}.wrapper")


def adapt() -> None:
    after_import("psycopg.pq.abc", _stand_in)
