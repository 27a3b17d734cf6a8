"""Finds recipes, and builds a wheel unless the cache has one that was made from the same inputs.

The inputs are the toolchain's key, the code of the recipe and of the recipes that it imports, and their files.
Comments, docstrings and layout are not inputs, nor is the shared code: see `toolchain.VERSION`.
"""

import ast
import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from native import cache
from native.build import Build
from native.cache import BuildError
from native.sources import Source
from native.toolchain import Toolchain
from native.wheel import TAG, Wheel

HERE = Path(__file__).parent
_PACKAGE = "native.recipes"


@dataclass(frozen=True)
class Recipe:
    #: The distribution's name as a wheel's file name spells it, such as `pydantic_core`.
    name: str
    version: str
    build: Callable[[Build], Wheel]
    #: The archive that has the package's own tests.
    sdist: Source | None = None


def files_of(module: str) -> Path:
    """Returns the directory for the patches and C files of a recipe's module, given its `__name__`."""
    return HERE / "files" / module.rpartition(".")[2]


def names() -> list[str]:
    return [name for name in _modules() if hasattr(importlib.import_module(f"{_PACKAGE}.{name}"), "RECIPE")]


def load(name: str) -> Recipe:
    module = name.lower().replace("-", "_")
    recipe = getattr(importlib.import_module(f"{_PACKAGE}.{module}"), "RECIPE", None) if module in _modules() else None
    if not isinstance(recipe, Recipe):
        raise BuildError(f"there is no recipe for {name}; choose from {', '.join(names())}")
    return recipe


def wheel(name: str, toolchain: Toolchain, jobs: int) -> Path:
    recipe = load(name)
    key = cache.key(toolchain.key, sorted(_inputs(name.lower().replace("-", "_"), {}).items()))
    path = cache.ROOT / "wheels" / key / f"{recipe.name}-{recipe.version}-{TAG}.whl"
    directory = cache.ROOT / "build" / toolchain.key / f"{recipe.name}-{recipe.version}"
    with cache.locked(directory):
        if not path.is_file():
            print(f"Building {path.name} in {directory}", file=sys.stderr, flush=True)
            directory.mkdir(exist_ok=True)
            cache.write_if_changed(path, recipe.build(Build(toolchain, directory, jobs)).encode())
    return path


def _modules() -> list[str]:
    return sorted(path.stem for path in HERE.glob("recipes/[!_]*.py"))


def _inputs(module: str, found: dict[str, str]) -> dict[str, str]:
    """Adds the digests of a module, and of the modules in `recipes` that it imports."""
    tree = ast.parse((HERE / f"recipes/{module}.py").read_text())
    imported = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.ImportFrom) and node.module == _PACKAGE:
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(f"{_PACKAGE}."):
            imported.append(node.module.rpartition(".")[2])
    files = [path for path in sorted(files_of(module).rglob("*")) if path.is_file() and path.suffix != ".pyc"]
    found[module] = cache.key(ast.dump(tree), [(str(path.relative_to(HERE)), path.read_bytes()) for path in files])
    for name in imported:
        if name not in found:
            _inputs(name, found)
    return found
