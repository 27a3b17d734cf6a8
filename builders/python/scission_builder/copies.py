"""Replaces a native package that was copied in, as by `pip install --target .`, with the same version's WebAssembly.

Only the packages that the release ships are replaced. Others may work as they are, and must not need an index.
"""

import contextlib

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from scission_builder import advice, caveats, stranded
from scission_builder.candidates import Finder, Release
from scission_builder.index import File
from scission_builder.install import install_wheel
from scission_builder.problem import BuildError, Place
from scission_builder.requirements import Project
from scission_runtime.package import Record, distributions


def replace(project: Project, record: Record, scripts: list[str]) -> None:
    finder, own = Finder(project), distributions(project.root)
    present = []
    for name, (version, metadata) in finder.present.items():
        with contextlib.suppress(InvalidVersion):
            present.append(Release(name, Version(version), metadata))
    for copy in present:
        owner = f"{copy.name} {finder.present[copy.name][0]}"
        is_in_use = own.get(copy.name) == finder.present[copy.name]
        if not (is_in_use and owner in record.extensions.values() and finder.shipped(copy.name)):
            continue
        if wheel := _wheel_for(copy, present, project, finder):
            # The wheel's Python files are used too, since ours may be patched. They come first on the path.
            record.extensions = {module: one for module, one in record.extensions.items() if one != owner}
            install_wheel(project.root, wheel, owner, record)
            caveats.report(copy.name, wheel, finder.shipped_versions(copy.name), Place())
            print(f"Used {wheel.name} in place of the package's copy of {copy.name}=={copy.version}")
        elif advised := advice.about(copy, present, finder):
            stranded.report(copy.name, str(copy.version), advised, scripts, Place())
            record.advice[owner] = advised.text


def _wheel_for(copy: Release, present: list[Release], project: Project, finder: Finder) -> File | None:
    hashes = frozenset(one for need in project.needs if need.name == copy.name for one in need.hashes)
    with contextlib.suppress(BuildError):
        for release in finder.releases(copy.name, SpecifierSet(f"=={copy.version}"), hashes):
            if isinstance(release.source, File) and release.can_run() and not advice.unmet_need(release, present):
                return release.source
    return None
