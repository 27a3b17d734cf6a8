"""A dependency that imports modules which WASI lacks, in each of the usual ways."""

import contextlib
import ctypes.util
import importlib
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


def by_statement():
    try:
        import locks
    except ImportError:
        return None
    return locks


def by_name(load):
    try:
        return load("locks")
    except Exception:
        return None


def through_a_helper():
    try:
        return (lambda: importlib.import_module("locks"))()
    except ImportError:
        return None


def suppressed():
    with contextlib.suppress(ImportError):
        return importlib.import_module("locks")


def unguarded():
    """Neither a handler that raises again, nor one for a whole request, is a fallback."""

    def load():
        try:
            return importlib.import_module("locks")
        except Exception:
            print("locks cannot be imported")
            raise

    try:
        return load()
    except Exception:
        return None


def report():
    guarded = [by_statement(), by_name(importlib.import_module), by_name(__import__), through_a_helper(), suppressed()]
    locks = unguarded()
    return {
        "fallbacks": [pwd, *guarded],
        "questions": [isinstance(b"", mmap.mmap), hasattr(ctypes, "windll"), "ctypes" in sys.modules],
        "uses": [
            failure(lambda: locks.fcntl.flock(1, fcntl.LOCK_EX)),
            failure(lambda: ctypes.util.find_library("c")),
            failure(lambda: bool(mmap.PAGESIZE)),
            failure(Pair),
        ],
    }
