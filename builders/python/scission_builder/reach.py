"""Following the imports in the user's files: to one that does not compile, or to a library that is missing.

The builder does not know the entry point, so it records the answer for every file, and the loader looks up its own.
"""

import ast
import os
import re
import sys
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator

from scission_builder.problem import BuildError
from scission_runtime.package import CLIENT_NAME, INSTALLED
from scission_runtime.system import BUNDLED

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_USUAL_ENTRIES = {"main.py", "app.py"}
#: Files that run on the developer's machine.
_TOOLING = re.compile(r"(^|/)((tests?|docs|examples|scripts|tools)/|test_|(conftest|noxfile|setup|tests)\.py)")


def needs_libraries(root: str, own: list[str]) -> bool:
    """Returns whether the likely entry points lead to an import that is neither installed nor in the package."""
    modules = {_module_of(path): path for path in own}
    known = _libraries(root) | {CLIENT_NAME} | {part for module in modules for part in module.split(".")}
    pending = [path for path in own if path in _USUAL_ENTRIES] or [path for path in own if not _TOOLING.search(path)]
    seen = set(pending)
    for path in pending:
        for parts in (name.split(".") for name in _imports_of(root, path)):
            if parts[0] not in known:
                return True
            above = (".".join(parts[: length + 1]) for length in range(len(parts)))
            files = {modules[module] for module in above if module in modules}
            pending += files - seen
            seen |= files
    return False


def invalid_imports(
    root: str, own: dict[str, BuildError | None], paths: list[str]
) -> dict[str, tuple[str, str, int, int]]:
    """Maps each file that is invalid, or leads to one that is, to the error's message, file, line and column."""
    prefixes = [*(f"{path}/" for path in reversed(paths)), ""]
    modules = {_module_of(path.removeprefix(one)): path for one in prefixes for path in own if path.startswith(one)}
    libraries = _libraries(root)
    importers = defaultdict(list)
    for path in (path for path, error in own.items() if not error):
        for name in _imports_of(root, path):
            parts = name.split(".")
            # A user's file does not shadow a library.
            for length in range(len(parts) if parts[0] not in libraries else 0):
                importers[modules.get(".".join(parts[: length + 1]))].append(path)
    found = {path: (str(error).removeprefix("SyntaxError: "), *error.place) for path, error in own.items() if error}
    pending = list(found)
    for path in pending:
        for importer in importers[path]:
            if importer not in found:
                found[importer] = found[path]
                pending.append(importer)
    return found


def _libraries(root: str) -> set[str]:
    directories = filter(os.path.isdir, (BUNDLED, f"{root}/{INSTALLED}"))
    return {*sys.stdlib_module_names, *(name.removesuffix(".py") for one in directories for name in os.listdir(one))}


def _imports_of(root: str, path: str) -> Iterator[str]:
    with open(f"{root}/{path}", "rb") as file, warnings.catch_warnings(action="ignore"):
        tree = ast.parse(file.read())
    return _imports(tree, _module_of(path).split(".")[: path.count("/")])


def _module_of(path: str) -> str:
    return unicodedata.normalize("NFKC", path).removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _imports(node: ast.AST, package: list[str]) -> Iterator[str]:
    """Leaves out conditional imports: those in a branch, loop, `try` or `with`, or after a possible `return`."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = package[: max(len(package) + 1 - node.level, 0)] if node.level else []
        yield from (".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names)
    elif isinstance(node, (ast.Module, ast.ClassDef, *_FUNCTIONS)):
        for child in node.body:
            yield from _imports(child, package)
            if _may_return(child):
                break


def _may_return(node: ast.AST) -> bool:
    if isinstance(node, (ast.expr, *_FUNCTIONS)):
        return False
    return isinstance(node, ast.Return) or any(map(_may_return, ast.iter_child_nodes(node)))
