"""Makes the python environment's bundle. `cargo xtask bundle` runs it, where requirements.txt is installed."""

import argparse
import compileall
import json
import os
import py_compile
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from pip._internal.models.index import PyPI

from native import byte_lists, bytecode, cache, clibs, frames, libraries, recipe, sqlite, toolchain

HERE = Path(__file__).parent
RUNTIME = HERE.parent.parent / "runtimes/python"
BUILDER = HERE.parent.parent / "builders/python"
CLIENT = HERE.parent.parent / "clients/python"
#: What needs a screen, a terminal or processes. `_pyrepl` stays, because `pydoc` imports it.
UNUSABLE = ["curses", "ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtle*", "venv"]
#: Wheels are slow to build, so CI has only these: one in Rust and one in C.
DEFAULT_WHEELS = ["pydantic_core", "regex"]


def remove(directory: Path, patterns: list[str]) -> None:
    for path in [path for pattern in patterns for path in directory.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def install(requirements: Path, target: Path) -> None:
    options = ["--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--root-user-action=ignore"]
    command = [sys.executable, "-m", "pip", "install", *options, f"--requirement={requirements}", f"--target={target}"]
    subprocess.run(command, check=True)
    remove(target, ["bin", "**/*.so"])


def componentize(wit: str, root: Path) -> None:
    """scission_runtime/image.py depends on the order of these directories."""
    paths = [f"--python-path={root / name}" for name in ("runtime", "bundled", "library", "extensions")]
    tool = str(Path(sys.executable).with_name("componentize-py"))
    command = [tool, "--quiet", f"--wit-path={wit}", "--world=python", "componentize", "component", *paths]
    subprocess.run([*command, f"--output={root / 'python.wasm'}"], check=True, env={})
    slots = json.loads((root / "extensions/sqlite_slots.json").read_text())
    component = root / "python.wasm"
    component.write_bytes(byte_lists.lend(sqlite.redirect(component.read_bytes(), slots)))


def add_native_code(root: Path, wheels: list[str]) -> None:
    tools, jobs = toolchain.install(root / "library"), os.process_cpu_count() or 1
    libraries.write(root / "python.wasm", tools, jobs, root / "native")
    (root / "wheels").mkdir()
    for name in wheels:
        shutil.copy(bytecode.added_to(recipe.wheel(name, tools, jobs)), root / "wheels")


def manifest() -> str:
    fields = json.loads((HERE / "bundle.json").read_text())
    fields["registries"]["pypi"] |= {
        "defaultUrl": PyPI.simple_url,
        "downloadUrls": [f"https://{PyPI.file_storage_domain}"],
    }
    return json.dumps(fields, indent=2)


def write_bundle(wit: str, kdf: str, output: str, wheels: list[str]) -> None:
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        not_python = shutil.ignore_patterns("*.txt", "*.wit", "*.pyi", "clibs", "frames", "kdf")
        shutil.copytree(RUNTIME, root / "runtime", ignore=not_python)
        shutil.copytree(BUILDER / "scission_builder", root / "builder/scission_builder")
        shutil.copytree(CLIENT / "scission", root / "client/scission")
        install(RUNTIME / "requirements.txt", root / "bundled")
        install(RUNTIME / "loader-requirements.txt", root / "private")
        install(BUILDER / "requirements.txt", root / "builder")
        (root / "library").mkdir()
        (root / "extensions").mkdir()
        shutil.copyfile(kdf, root / "extensions/_kdf.abi3.so")
        (root / "extensions/_frames.abi3.so").write_bytes(frames.make())
        for name, content in clibs.make().items():
            cache.write_if_changed(root / name, content)
        componentize(wit, root)
        add_native_code(root, wheels)

        remove(root / "library", UNUSABLE)
        remove(root, ["extensions", "**/__pycache__"])
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        compileall.compile_dir(root, ddir="/env", quiet=2, workers=0, invalidation_mode=unchecked)
        (root / "bundle.json").write_text(manifest())
        with zipfile.ZipFile(output, "w") as bundle:
            for path in sorted(path for path in root.rglob("*") if path.is_file()):
                bundle.writestr(zipfile.ZipInfo(str(path.relative_to(root))), path.read_bytes(), zipfile.ZIP_DEFLATED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wit", help="the directory of the world's WIT files")
    parser.add_argument("kdf", help="the `_kdf` extension")
    parser.add_argument("output", help="the zip file to write")
    parser.add_argument("--all-wheels", action="store_true", help=f"not only {' and '.join(DEFAULT_WHEELS)}")
    options = parser.parse_args()
    try:
        write_bundle(options.wit, options.kdf, options.output, recipe.names() if options.all_wheels else DEFAULT_WHEELS)
    except cache.BuildError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
