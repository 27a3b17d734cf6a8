"""Downloads the upstream archive of a Debian source package, for libraries that no crate or sdist carries."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from native.cache import BuildError
from native.sources import Source

#: The stable suite's versions are older than lxml needs. These drop a version once they have a newer one.
_SUITES = ("testing", "unstable")


@dataclass
class DebianSource(Source):
    name: str
    version: str
    sha256: str

    def __post_init__(self) -> None:
        self.filename = f"{self.name}_{self.version}.orig.tar.xz"

    def download(self) -> bytes:
        """Uses the mirror that apt is configured with, but lists of its own, so that the system's stay as they are."""
        if not shutil.which("apt-get"):
            raise BuildError(f"{self.filename} comes from Debian, so lxml can be built only there")
        with tempfile.TemporaryDirectory() as directory:
            root = Path(directory)
            (root / "sources.list").write_text("".join(f"deb-src {_mirror()} {suite} main\n" for suite in _SUITES))
            (root / "lists/partial").mkdir(parents=True)
            places = {"Etc::sourcelist": root / "sources.list", "Etc::sourceparts": "-", "State::lists": root / "lists"}
            options = [f"-oDir::{name}={place}" for name, place in (places | {"Cache": root}).items()]
            apt = ["apt-get", "-qq", *options]
            subprocess.run([*apt, "update"], check=True)
            for suite in _SUITES:
                subprocess.run([*apt, "source", "--download-only", f"{self.name}/{suite}"], cwd=root, check=False)
                if (root / self.filename).is_file():
                    return (root / self.filename).read_bytes()
            offered = ", ".join(sorted(path.name for path in root.glob("*.orig.tar.xz"))) or "nothing"
        raise BuildError(f"Debian offers {offered} in place of {self.filename}; pin that in recipes/libxml2.py")


def _mirror() -> str:
    query = ["apt-get", "indextargets", "--no-release-info", "--format=$(REPO_URI)", "Component: main"]
    for mirror in subprocess.check_output(query, text=True).split():
        if mirror.endswith("/debian/"):
            return mirror
    raise BuildError("apt has no mirror of Debian among its sources")
