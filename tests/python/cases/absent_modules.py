"""A dependency that imports modules which WASI lacks, in each of the usual ways."""

import ctypes.util
import mmap
import sys
from ctypes import Structure
from ctypes import c_int as integer

if sys.platform != "win32":
    import fcntl

try:
    import pwd
except ImportError:
    pwd = None


class Pair(Structure):
    _fields_ = (("numbers", integer * 2),)


def failure(use):
    try:
        use()
    except (AttributeError, ImportError) as error:
        return str(error).partition(";")[0]


def report():
    try:
        import locks
    except ImportError:
        locks = None
    return {
        "fallbacks": [pwd, locks],
        "questions": [isinstance(b"", mmap.mmap), hasattr(ctypes, "windll"), "ctypes" in sys.modules],
        "uses": [
            failure(lambda: fcntl.flock(1, fcntl.LOCK_EX)),
            failure(lambda: ctypes.util.find_library("c")),
            failure(lambda: bool(mmap.PAGESIZE)),
            failure(Pair),
        ],
    }
