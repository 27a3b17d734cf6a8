"""One build, from start to end."""

import os
import shutil

from scission_builder import sources
from scission_builder.problem import BuildError, Place, report, warn
from scission_runtime.package import INSTALLED, Record, distributions

_DEFAULT_COMMANDS = (["build"], ["/build"], ["/build.sh"])
_DEPENDENCY_FILES = ("requirements.txt", "pyproject.toml", "uv.lock", "poetry.lock", "Pipfile", "Pipfile.lock")
_LAYOUT_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "src")
_UNREAD_FILES = ("pdm.lock", "pylock.toml")
#: A folder of old scripts can have hundreds of invalid files.
_MOST_WARNINGS = 5


def main(command: list[str]) -> bool:
    try:
        errors = _build(command, os.environ["SRC_PKG"], os.environ["DEPLOY_PKG"])
    except BuildError as error:
        errors = [error]
    for problem in errors:
        report(problem)
    return not errors


def _build(command: list[str], source: str, deploy: str) -> list[BuildError]:
    if command not in _DEFAULT_COMMANDS:
        raise BuildError(f"this builder has no command {' '.join(command)!r}; leave --buildcmd out, or use `build`")
    shutil.rmtree(f"{source}/.scission", ignore_errors=True)
    record = Record()
    own = sources.compile_package(source, record)
    errors = [error for error in own.values() if error]
    if errors and len(errors) == len(own):
        return errors
    for error in errors[:_MOST_WARNINGS]:
        warn(f"{error}\nA function that imports this file will not load.", error.place)
    if not os.path.isfile(f"{source}/requirements.txt"):
        for name in (name for name in _UNREAD_FILES if os.path.isfile(f"{source}/{name}")):
            warn("this file is not read, so its versions are not used; export them to requirements.txt", Place(name))
    if record.extensions or any(os.path.isfile(f"{source}/{name}") for name in _DEPENDENCY_FILES):
        # These imports are deferred because the resolver is slow to import.
        from scission_builder.dependencies import install_all

        install_all(source, record, [path for path, error in own.items() if not error])
    if distributions(source) or distributions(f"{source}/{INSTALLED}"):
        from scission_builder.pins import drop_unusable

        drop_unusable(source, record)
    if record.libraries:
        from scission_builder.libraries import add_shared

        add_shared(source, record)
    if any(os.path.exists(f"{source}/{name}") for name in _LAYOUT_FILES):
        from scission_builder.layout import add_project

        add_project(source, record)
    if errors:
        from scission_builder.reach import invalid_imports

        record.invalid = invalid_imports(source, own, record.paths)
    record.write(source)
    for name in os.listdir(source):
        os.rename(f"{source}/{name}", f"{deploy}/{name}")
    return []
