"""Usage: python3.14 bundle.py WIT_DIRECTORY KDF.wasm OUTPUT.zip

Makes the python environment's bundle. `cargo xtask bundle` runs it, where requirements.txt is installed.
"""

import compileall
import json
import py_compile
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from pip._internal.models.index import PyPI

from native import cache, clibs, frames, sqlite

HERE = Path(__file__).parent
RUNTIME = HERE.parent.parent / "runtimes/python"
BUILDER = HERE.parent.parent / "builders/python"
#: What needs a screen, a terminal or processes.
UNUSABLE = ["_pyrepl", "curses", "ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtle*", "venv"]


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
    (root / "python.wasm").write_bytes(sqlite.redirect((root / "python.wasm").read_bytes(), slots))


def manifest() -> str:
    fields = json.loads((HERE / "bundle.json").read_text())
    fields["registries"]["pypi"] |= {
        "defaultUrl": PyPI.simple_url,
        "downloadUrls": [f"https://{PyPI.file_storage_domain}"],
    }
    return json.dumps(fields, indent=2)


def main(wit: str, kdf: str, output: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        not_python = shutil.ignore_patterns("*.txt", "*.wit", "*.pyi", "clibs", "frames", "kdf")
        shutil.copytree(RUNTIME, root / "runtime", ignore=not_python)
        shutil.copytree(BUILDER / "scission_builder", root / "builder/scission_builder")
        install(RUNTIME / "requirements.txt", root / "bundled")
        install(BUILDER / "requirements.txt", root / "builder")
        (root / "library").mkdir()
        (root / "extensions").mkdir()
        shutil.copyfile(kdf, root / "extensions/_kdf.abi3.so")
        (root / "extensions/_frames.abi3.so").write_bytes(frames.make())
        for name, content in clibs.make().items():
            cache.write_if_changed(root / name, content)
        componentize(wit, root)

        remove(root / "library", UNUSABLE)
        remove(root, ["extensions", "**/__pycache__"])
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        compileall.compile_dir(root, ddir="/env", quiet=2, workers=0, invalidation_mode=unchecked)
        (root / "bundle.json").write_text(manifest())
        with zipfile.ZipFile(output, "w") as bundle:
            for path in sorted(path for path in root.rglob("*") if path.is_file()):
                bundle.writestr(zipfile.ZipInfo(str(path.relative_to(root))), path.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(*sys.argv[1:])
