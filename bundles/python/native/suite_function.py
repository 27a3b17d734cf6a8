"""The function that suite.py uploads. It runs one test file with pytest, and streams a line of JSON for each event."""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import pytest

SUITE = Path(__file__).parent / "suite"
#: A function has no /dev/null, cannot duplicate descriptors, and may write only to /tmp.
OPTIONS = "-p no:faulthandler -p no:cacheprovider --capture=sys --log-file=/tmp/pytest.log --basetemp=/tmp/pytest"
#: Plain assertions let pytest use the bytecode that the builder compiled.
OPTIONS += " --assert=plain --tb=line --no-summary --no-header -qq"
#: This is long enough for the server to pass a line on.
DELIVERY_SECONDS = 0.05


class Reporter:
    """A pytest plugin. Each test is announced before it runs, since it may stop the instance."""

    def __init__(self, write: Callable[[bytes], object], every: int, done: int, careful: int) -> None:
        self.write, self.every, self.done, self.careful = write, every, done, careful

    def send(self, event: str, test: str = "", reason: str = "") -> None:
        self.write(json.dumps([event, test, reason]).encode() + b"\n")

    def pytest_collection_finish(self, session: Any) -> None:
        session.items = session.items[:: self.every][self.done :]

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and not self.done:
            self.send(report.outcome, report.nodeid, _reason(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.send("started", nodeid)
        if self.careful:
            self.careful -= 1
            time.sleep(DELIVERY_SECONDS)

    def pytest_runtest_logfinish(self) -> None:
        self.send("ended")

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed or (not is_subtest and (report.when == "call" or report.skipped)):
            self.send("xfailed" if hasattr(report, "wasxfail") else report.outcome, report.nodeid, _reason(report))


def _reason(report: Any) -> str:
    if crash := getattr(report.longrepr, "reprcrash", None):
        return f"{Path(crash.path).name}:{crash.lineno}: {crash.message}"
    return str(report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr or "")[-1000:]


def _restore_subpackages() -> None:
    """Makes tests that belong inside an installed package, such as `numpy.lib.tests`, importable there."""
    for tests in SUITE.glob("*/**/tests"):
        package = ".".join(tests.parent.relative_to(SUITE).parts).removeprefix("src.")
        if "tests" not in package.split("."):
            importlib.import_module(package).__path__.append(str(tests.parent))


def main(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    job = json.load(environ["wsgi.input"])
    reporter = Reporter(start_response("200 OK", []), job["every"], job["done"], job["careful"])
    os.chdir(SUITE)
    if str(SUITE) not in sys.path:
        sys.path.append(str(SUITE))
        _restore_subpackages()
    status = pytest.main([*OPTIONS.split(), f"--rootdir={SUITE}", *job["options"], job["file"]], [reporter])
    if status in (pytest.ExitCode.USAGE_ERROR, pytest.ExitCode.INTERNAL_ERROR):
        reporter.send("failed", job["file"], f"pytest ended with {status!r}; see the function's log")
    reporter.send("finished")
    return []
