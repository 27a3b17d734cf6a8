"""One build, from start to end."""

import os
import shutil

from scission_builder import sources
from scission_builder.problem import BuildError, report
from scission_runtime.package import Record

_DEFAULT_COMMANDS = (["build"], ["/build"], ["/build.sh"])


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
    if errors := sources.compile_package(source, record):
        return errors
    if any(os.path.isfile(f"{source}/{name}") for name in ("requirements.txt", "pyproject.toml")):
        # This import is deferred because the resolver is slow to import.
        from scission_builder.install import install

        install(source, record)
    record.write(source)
    for name in os.listdir(source):
        os.rename(f"{source}/{name}", f"{deploy}/{name}")
    return []
