"""Formats exceptions for the user: located in their own code, and with advice on the fix."""

import linecache
import re
import sys
import traceback
from collections.abc import Iterator

from wit_world.exports.loader import Diagnostic, Severity

from scission_runtime.entry import EntryError
from scission_runtime.package import INSTALLED, NATIVE_ADVICE, NativeCodeError
from scission_runtime.system import PACKAGE

UNFINISHED = "the function ended without finishing its response"
#: The standard library's modules that need what WASI lacks.
_ABSENT = {"_ctypes", "_curses", "_multiprocessing", "_zstd", "fcntl", "grp", "mmap", "pwd"}
_ABSENT |= {"_posixsubprocess", "_tkinter", "readline", "resource", "termios"}
_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _is_ours(frame: traceback.FrameSummary) -> bool:
    return "/scission_runtime/" in frame.filename or frame.filename.startswith(("<frozen", "/python/importlib"))


def _shortened(text: str) -> str:
    return text.replace(f"{PACKAGE}/{INSTALLED}/", "site-packages/").replace(f"{PACKAGE}/", "")


def headline(error: BaseException) -> str:
    return _shortened(f"{type(error).__name__}: {error}".strip().removesuffix(":"))


def report(error: BaseException) -> str:
    """Logs the traceback of an exception that ended a request. Returns the cause to give the host."""
    described = traceback.TracebackException.from_exception(error)
    described.stack[:] = [frame for frame in described.stack if not _is_ours(frame)]
    print(_shortened("".join(described.format())), end="", file=sys.stderr)
    return f"the function raised {headline(error)}"


def _advice(error: BaseException, replaced: dict[str, str]) -> str:
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if missing in _ABSENT:
        return f"\nWebAssembly's Python has no {missing}; {NATIVE_ADVICE}."
    paths = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    involved = {path.removeprefix(f"{PACKAGE}/{INSTALLED}/").partition("/")[0] for path in paths}
    involved |= set(re.findall(r"\w+", str(error)))
    # If none of the user's code was running, the failure is in Flask.
    is_early = not any(path.startswith(PACKAGE) for path in paths)
    if suspects := [f"{name}=={version}" for name, version in sorted(replaced.items()) if is_early or name in involved]:
        return f"\nThe cause may be pinning {', '.join(suspects)}; drop the pin to use the built-in version."
    advice = "\nAdd its package to requirements.txt and upload that too, or upload the missing file." if missing else ""
    if any(INSTALLED in path for path in paths):
        advice += f"\nIf a package here is pinned, drop the pin: old versions may not run on Python {_VERSION}."
    return advice


def diagnostic(error: BaseException, replaced: dict[str, str]) -> Diagnostic:
    if isinstance(error, EntryError):
        return Diagnostic(Severity.ERROR, str(error), error.file, 0, 0)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not _is_ours(frame)]
    own = [frame for frame in frames if frame.filename.startswith(PACKAGE) and INSTALLED not in frame.filename]
    file, line, column = "", 0, 0
    if own:
        file, line = own[-1].filename, own[-1].lineno or 0
        column = len(linecache.getline(file, line).encode()[: own[-1].colno or 0].decode(errors="ignore")) + 1

    native = next((cause for cause in _chain(error) if isinstance(cause, NativeCodeError)), None)
    if native:
        message = str(native)
    elif isinstance(error, SyntaxError) and error.filename and INSTALLED not in error.filename:
        message = f"{type(error).__name__}: {error.msg}"
        file, line, column = error.filename, error.lineno or 0, error.offset or 0
    else:
        callers = "".join(f"\n    at {frame.name} ({frame.filename}:{frame.lineno})" for frame in reversed(frames))
        message = headline(error) + _advice(error, replaced) + (_shortened(callers) if len(frames) > 1 else "")
    return Diagnostic(Severity.ERROR, message, _shortened(file), line, column)
