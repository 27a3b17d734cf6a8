"""Finds the entry point of a project that has none in the usual place. It reads the files, and runs none of them."""

import ast
import contextlib
import os
import re
import tomllib
import warnings
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from scission_runtime import dependencies, entry
from scission_runtime.entry import Entry, EntryError
from scission_runtime.system import PACKAGE

#: Below the top, only files with these names are read.
_MODULES = (
    "main",
    "app",
    "api",
    "server",
    "application",
    "wsgi",
    "asgi",
    "index",
    "lambda_function",
    "handler",
    "__init__",
)
_OBJECTS = ("app", "application", "lambda_handler", "handler")
_FACTORIES = ("create_app", "make_app")
#: Objects that are often called `app`, and serve no requests.
_NOT_WEB = ("App", "Celery", "Typer")
_SKIPPED = {"__pycache__", "build", "docs", "examples", "migrations", "node_modules", "scripts", "test", "tests"}
#: Enough for backend/src/shop/api/main.py.
_DEEPEST = 4


class _Evidence(IntEnum):
    """From the strongest."""

    DEFINED = 0
    FACTORY = 1
    IMPORTED = 2


class _Found(NamedTuple):
    evidence: _Evidence
    file: str
    name: str


def find() -> Entry | None:
    if declared := _of_fastapi():
        return entry.choose(declared)
    files = list(_files("", 0))
    found = [one for file in files if os.path.basename(file) == "manage.py" for one in _of_django(file)]
    found = found or [one for file in files if (one := _in_file(file))]
    found = [one for one in found if one.evidence == min(other.evidence for other in found)]
    # An application below another is taken to be a part of it.
    found = [one for one in found if not any(_is_below(one.file, other.file) for other in found)]
    if len(found) > 1:
        choices = ", ".join(f"{one.file}:{one.name}{'()' if one.name in _FACTORIES else ''}" for one in found)
        raise EntryError(f"the package has several possible entry points; choose one with --entrypoint: {choices}")
    return _entry(found[0].file, found[0].name) if found else None


def _is_below(file: str, other: str) -> bool:
    directory, above = os.path.dirname(file), os.path.dirname(other)
    return directory != above and f"{directory}/".startswith(f"{above}/".removeprefix("/"))


def _text(file: str) -> str:
    with open(f"{PACKAGE}/{file}", encoding="utf-8-sig", errors="replace") as opened:
        return opened.read()


def _of_fastapi() -> str:
    with contextlib.suppress(OSError, tomllib.TOMLDecodeError, KeyError, TypeError):
        return str(tomllib.loads(_text("pyproject.toml"))["tool"]["fastapi"]["entrypoint"])
    return ""


def _files(directory: str, depth: int) -> Iterator[str]:
    names = sorted(os.listdir(f"{PACKAGE}/{directory}"))
    if "pyvenv.cfg" in names:
        return
    for name in names:
        path = f"{directory}{name}"
        if name.endswith(".py") and not name.startswith("test_") and name not in entry.TOOLS:
            if (not depth or name[:-3] in (*_MODULES, "manage")) and os.path.isfile(f"{PACKAGE}/{path}"):
                yield path
        elif depth < _DEEPEST and "." not in name and name not in _SKIPPED and os.path.isdir(f"{PACKAGE}/{path}"):
            yield from _files(f"{path}/", depth + 1)


def _of_django(manage: str) -> Iterator[_Found]:
    """Yields the application that is beside the settings, or above them."""
    settings = re.search(r"""DJANGO_SETTINGS_MODULE["']\W+([\w.]+)""", _text(manage))
    parts = settings[1].split(".") if settings else []
    for length in reversed(range(len(parts))):
        for name in ("wsgi.py", "asgi.py"):
            file = os.path.join(os.path.dirname(manage), *parts[:length], name)
            if os.path.isfile(f"{PACKAGE}/{file}"):
                yield _Found(_Evidence.DEFINED, file, "application")
                return


def _in_file(file: str) -> _Found | None:
    text = _text(file)
    if not re.search(r"app|handler|main", text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            bound = dict(_bindings(ast.parse(text).body))
    except SyntaxError, ValueError, RecursionError:
        # Loading it shows the error.
        bound = dict.fromkeys(re.findall(r"^(?:def )?(\w+) *[=(]", text, re.MULTILINE), _Evidence.DEFINED)
    is_view = os.path.basename(file) == "main.py" and "__main__" not in text
    found = [_Found(bound[name], file, name) for name in (*_OBJECTS, *["main"] * is_view) if name in bound]
    found += [_Found(_Evidence.FACTORY, file, name) for name in _FACTORIES if bound.get(name) == _Evidence.DEFINED]
    if not found or dependencies.has_file(f"{PACKAGE}/{file}"):
        return None
    return min(found, key=lambda one: one.evidence)


def _bindings(statements: list[ast.stmt]) -> Iterator[tuple[str, _Evidence]]:
    for node in statements:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            if node.name != "handler" or [one.arg.lstrip("_") for one in node.args.args[:1]] == ["event"]:
                yield node.name, _Evidence.DEFINED
        elif isinstance(node, ast.ImportFrom):
            yield from ((alias.asname or alias.name, _Evidence.IMPORTED) for alias in node.names)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and isinstance(
            node.value, (ast.Call, ast.Attribute, ast.Name)
        ):
            maker = ast.unparse(node.value.func).rpartition(".")[2] if isinstance(node.value, ast.Call) else ""
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                # Logging's handlers are often called `handler`.
                if isinstance(target, ast.Name) and maker not in _NOT_WEB and not maker.endswith("Handler"):
                    yield target.id, _Evidence.DEFINED
        elif isinstance(node, (ast.If, ast.Try, ast.With)) and "__main__" not in ast.unparse(node).partition("\n")[0]:
            yield from _bindings(node.body)


def _entry(file: str, name: str) -> Entry:
    """Names the module as the project's own imports do, so that it is not imported twice."""
    directory = os.path.dirname(file)
    root = directory
    while root and os.path.isfile(f"{PACKAGE}/{root}/__init__.py"):
        root = os.path.dirname(root)
    parts = directory.split("/")
    # A package need not have an __init__.py, and then only the imports show where it starts.
    text = _text(file)
    imported = set(re.findall(r"^\s*(?:from|import) +(\w+)", text, re.MULTILINE))
    starts = [at for at, part in enumerate(parts[: len(root.split("/"))]) if part in imported]
    entry.add_to_path(root)
    if starts:
        root = "/".join(parts[: starts[0]])
    elif root == directory and re.search(r"^\s*from +\.", text, re.MULTILINE):
        root = os.path.dirname(root)
    root = f"{root}/".removeprefix("/")
    module = file.removeprefix(root).removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    is_factory = name in _FACTORIES
    return Entry(module, file, (name,) if is_factory else (name, *_OBJECTS), root, is_factory)
