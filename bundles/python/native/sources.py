"""Downloads pinned sources from the registries that pip and cargo are configured with, and checks their digests."""

import hashlib
import os
import subprocess
import tarfile
import tempfile
import zipfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from pip._internal.cli.index_command import IndexGroupCommand
from pip._internal.commands import create_command
from pip._internal.index.collector import LinkCollector, parse_links
from pip._internal.models.link import Link

from native import cache
from native.cache import BuildError


class Source(ABC):
    """An archive that is known by its name and its SHA-256 digest."""

    filename: str
    sha256: str

    @abstractmethod
    def download(self) -> bytes: ...

    def fetch(self) -> Path:
        path = cache.ROOT / "downloads" / self.sha256[:16] / self.filename
        try:
            data = path.read_bytes() if path.is_file() else self.download()
        except BuildError as error:
            raise BuildError(f"{error}; or get that archive from its makers, and save it as {path}") from None
        if (digest := hashlib.sha256(data).hexdigest()) != self.sha256:
            raise BuildError(f"{self.filename} has the SHA-256 digest {digest}, but {self.sha256} is pinned")
        cache.write_if_changed(path, data)
        return path

    def extract(self, directory: Path) -> Path:
        """Unpacks into an empty directory. Returns the archive's top directory, if it has only one."""
        if self.filename.endswith((".whl", ".zip")):
            with zipfile.ZipFile(self.fetch()) as files:
                files.extractall(directory)
        else:
            with tarfile.open(self.fetch()) as archive:
                archive.extractall(directory, filter="data")
        first, *others = directory.iterdir()
        return directory if others or first.is_file() else first


@dataclass
class PyPIFile(Source):
    """An sdist or a wheel. `pip download` would run an sdist's build, so only pip's settings and client are used."""

    filename: str
    sha256: str

    def download(self) -> bytes:
        project = self.filename.split("-")[0] if self.filename.endswith(".whl") else self.filename.rpartition("-")[0]
        command = create_command("download")
        assert isinstance(command, IndexGroupCommand)
        options, _ = command.parse_args([])
        with command.main_context():
            session = command.get_default_session(options)
            collector = LinkCollector.create(session, options)
            for url in collector.search_scope.get_index_urls_locations(project):
                page = collector.fetch_response(Link(url))
                for link in parse_links(page) if page else []:
                    if link.filename == self.filename:
                        response = session.get(link.url_without_fragment, headers={"Accept-Encoding": "identity"})
                        response.raise_for_status()
                        return bytes(response.content)
        raise BuildError(f"pip's package index does not offer {self.filename}")


@dataclass
class Crate(Source):
    """A crate that carries the source of a C library."""

    name: str
    version: str
    sha256: str

    def __post_init__(self) -> None:
        self.filename = f"{self.name}-{self.version}.crate"

    def download(self) -> bytes:
        requirement = f'{self.name} = {{ version = "={self.version.partition("+")[0]}", default-features = false }}'
        with tempfile.TemporaryDirectory() as directory:
            manifest = (
                f'[package]\nname = "fetch"\nedition = "2024"\n[lib]\npath = "lib.rs"\n[dependencies]\n{requirement}'
            )
            Path(directory, "Cargo.toml").write_text(manifest)
            subprocess.run(["cargo", "fetch", "--quiet"], cwd=directory, check=True)
        for path in cargo_home().glob(f"registry/cache/*/{self.filename}"):
            return path.read_bytes()
        raise BuildError(f"cargo did not download {self.filename}")


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
