"""Runs a package's own tests, from its sdist, inside a function on a running server, and prints the counts.

Run it in bundles/python, where requirements.txt is installed: python -m native.suite rpds_py tests
The function is left on the server, for its log.
"""

import argparse
import http.client
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from native import recipe
from native.cache import BuildError

PYTEST = "pytest==9.2.0"
#: A whole file of tests runs in one request.
LIMITS = ["--fntimeout=1800", "--maxmemory=1024"]
#: An instance's last lines are lost when it stops. To find the test at fault, this many are run again with pauses.
CAREFUL_TESTS = 100
#: This lets a file of tests be imported, so that only those that use the module fail.
ABSENT_MODULE = """
def __getattr__(name):
    def refuse(*arguments, **options):
        raise OSError(f"WASI has no {__name__}.{name}")

    if name.startswith("_"):
        raise AttributeError(name)
    return refuse
"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m native.suite", description=__doc__)
    parser.add_argument("name", help="a recipe")
    parser.add_argument("paths", nargs="+", help="test files or directories in the sdist, which may be globs")
    parser.add_argument("--include", action="append", default=[], help="another path to upload, such as a conftest.py")
    parser.add_argument("--require", action="append", default=[], help="another requirement of the tests")
    parser.add_argument("--absent", action="append", default=[], help="a module that WASI lacks and the tests import")
    parser.add_argument("--pytest", default="", help="more options for pytest, as in --pytest='-m \"not slow\"'")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only every Nth test of each file")
    parser.add_argument("--no-upload", action="store_true", help="use the function that the last run uploaded")
    parser.add_argument("--scission", default="scission", help="the command line, with any global options")
    parser.add_argument("--env", default="python", help="the environment, whose bundle must have the wheel")
    parser.add_argument("--router", default="http://127.0.0.1:8888", help="the address at which functions are served")
    return parser.parse_args()


def stage(package: recipe.Recipe, options: argparse.Namespace, scratch: Path) -> list[str]:
    """Writes the function's source to `scratch/function`. Returns the test files."""
    if package.sdist is None:
        raise BuildError(f"the recipe of {package.name} names no sdist")
    source, suite, tests = package.sdist.extract(scratch / "sdist"), scratch / "function/suite", set()
    for pattern in [*options.paths, *options.include]:
        files = [file for path in source.glob(pattern) for file in (path, *path.rglob("*")) if file.is_file()]
        if not files:
            raise BuildError(f"{package.sdist.filename} has no {pattern}")
        for file in files:
            relative = file.relative_to(source)
            (suite / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, suite / relative)
            if pattern in options.paths and file.match("test_*.py"):
                tests.add(str(relative))
    requirements = [f"{package.name}=={package.version}", PYTEST, *options.require]
    (suite.parent / "requirements.txt").write_text("\n".join(requirements))
    for module in options.absent:
        package_directory = suite.joinpath(*module.split("."))
        package_directory.mkdir(parents=True, exist_ok=True)
        (package_directory / "__init__.py").write_text(ABSENT_MODULE)
    shutil.copyfile(Path(__file__).with_name("suite_function.py"), suite.parent / "main.py")
    return sorted(tests)


def upload(function: str, directory: Path, options: argparse.Namespace) -> None:
    scission, name = shlex.split(options.scission), f"--name={function}"
    for kind in ("route", "function"):
        subprocess.run([*scission, kind, "delete", name], capture_output=True)
    code = [f"--env={options.env}", f"--source-files={directory}", "--entrypoint=main.main"]
    subprocess.run([*scission, "function", "create", name, *code, *LIMITS], check=True)
    route = [f"--function={function}", f"--url=/{function}", "--method=POST"]
    subprocess.run([*scission, "route", "create", name, *route], check=True)


def run_file(url: str, file: str, options: argparse.Namespace) -> Iterator[tuple[str, str, str]]:
    """Yields each outcome, test and reason. If a test stops the instance, the rest run in a new one."""
    done, careful_until = 0, 0
    while True:
        job = {"file": file, "done": done, "careful": max(0, careful_until - done), "every": options.every}
        job["options"] = shlex.split(options.pytest)
        running, reason = None, "the response ended early"
        try:
            with urllib.request.urlopen(url, json.dumps(job).encode()) as response:
                for event, test, detail in map(json.loads, response):
                    if event == "finished":
                        return
                    if event == "started":
                        running = test
                    elif event == "ended":
                        running, done = None, done + 1
                    else:
                        yield event, test, detail
        except (OSError, http.client.HTTPException, json.JSONDecodeError) as error:
            reason = str(error)
        if done >= careful_until:
            careful_until = done + CAREFUL_TESTS
            continue
        yield "stopped", running or file, reason
        if running is None:
            return
        done += 1


def main() -> None:
    options = parse_options()
    package = recipe.load(options.name)
    function = f"{options.env}-suite-{package.name}".lower().replace("_", "-")
    with tempfile.TemporaryDirectory() as scratch:
        files = stage(package, options, Path(scratch))
        if not options.no_upload:
            upload(function, Path(scratch, "function"), options)
    total: Counter[str] = Counter()
    for file in files:
        counts: Counter[str] = Counter()
        for outcome, test, reason in run_file(f"{options.router}/{function}", file, options):
            counts[outcome] += 1
            if outcome in ("failed", "stopped"):
                print(f"  {outcome.upper()} {test[:200]}: {' '.join(reason.split())[:400]}")
        print(f"{file}: {dict(counts)}", flush=True)
        total += counts
    print(f"{package.name} {package.version}: {dict(total)}")
    sys.exit(bool(total["failed"] or total["stopped"]))


if __name__ == "__main__":
    try:
        main()
    except (BuildError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
