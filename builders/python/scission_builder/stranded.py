"""Reports a package that is useless without its native code, at a version whose native code cannot run.

A function may never import the package, so the build fails only if it would whatever the entry point. Otherwise this
is a warning, and the import fails with the same advice: at upload, if the function imports it as it loads.
"""

import ast
import warnings
from collections.abc import Iterator

from scission_builder import wheels
from scission_builder.advice import Advice
from scission_builder.problem import BuildError, Place, warn

#: No later statement is skipped because of one of these, unless it raises.
_SIMPLE = (ast.Import, ast.ImportFrom, ast.Expr, ast.Assign, ast.AnnAssign)
#: These work without the native code of the package that they are in.
_PLAIN_PARTS = ("pydantic.v1.",)
#: These load their native code only when one of their parts is used.
_PLAIN_TOPS = ("PIL", "cffi", "cryptography", "lxml")


def report(name: str, version: str, advice: Advice, scripts: list[str], place: Place) -> None:
    """`scripts` are the paths of the user's files that compile."""
    modules = wheels.shipped_modules(name)
    # Only the packages that the release ships are known to have no fallback in Python.
    if not modules:
        return
    # Any package may pin another that it seldom imports, but not its own core, as pydantic-core is pydantic's.
    modules |= {parent.replace("-", "_") for parent in advice.parents if name.startswith(f"{parent}-")}
    message = f"{name} {version} needs native code, {advice.text}"
    trees = (tree for tree in map(_parse, scripts) if not all(isinstance(node, ast.Expr) for node in tree.body))
    reaches = (any(_is_in(imported, modules) for imported in _certain_imports(tree)) for tree in trees)
    if next(reaches, False) and all(reaches):
        raise BuildError(message, place)
    warn(f"{message}\nA function that imports it will fail.", place)


def _is_in(imported: str, modules: set[str]) -> bool:
    is_plain = imported in _PLAIN_TOPS or f"{imported}.".startswith(_PLAIN_PARTS)
    return imported.partition(".")[0] in modules and not is_plain


def _parse(path: str) -> ast.Module:
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        return ast.parse(file.read())


def _certain_imports(tree: ast.Module) -> Iterator[str]:
    """Yields the names that a module imports as it loads, or at the start of its only function."""
    statements = list(tree.body)
    match [node for node in tree.body if not isinstance(node, (ast.Import, ast.Expr))]:
        case [ast.FunctionDef(body=body) | ast.AsyncFunctionDef(body=body)]:
            statements += body[: next((i for i, node in enumerate(body) if not isinstance(node, _SIMPLE)), None)]
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
