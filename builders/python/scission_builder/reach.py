"""Finding which of the user's files import one that does not compile.

The builder does not know the entry point, so it records the answer for every file, and the loader looks up its own.
"""

import ast
import os
import sys
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator

from scission_builder.problem import BuildError
from scission_runtime.package import INSTALLED
from scission_runtime.system import BUNDLED

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def invalid_imports(root: str, own: dict[str, BuildError | None]) -> dict[str, tuple[str, str, int, int]]:
    """Maps each file that is invalid, or leads to one that is, to the error's message, file, line and column."""
    modules = {_module_of(path): path for path in own}
    libraries = set(sys.stdlib_module_names)
    for directory in filter(os.path.isdir, (BUNDLED, f"{root}/{INSTALLED}")):
        libraries |= {name.removesuffix(".py") for name in os.listdir(directory)}
    importers = defaultdict(list)
    for path in (path for path, error in own.items() if not error):
        with open(f"{root}/{path}", "rb") as file, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.read())
        for name in _imports(tree, _module_of(path).split(".")[: path.count("/")]):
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
