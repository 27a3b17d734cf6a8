"""Warns of the ways in which a package's WebAssembly build gives other answers than it does on Linux."""

from packaging.version import Version

from scission_builder import wheels
from scission_builder.index import File
from scission_builder.problem import Place, warn

_OF_SHIPPED = {
    "numpy": "numpy's index arrays (from argsort, argmax, nonzero and searchsorted, and pandas' codes) have 32 bits "
    "here, so arithmetic on them wraps at 2**31; convert them with .astype(int) first"
}
_OF_PUBLISHED = {
    "numpy": "this build of numpy differs from Linux's: its default integer has 32 bits and wraps silently, "
    "floating-point errors neither warn nor raise, a singular matrix gives NaNs instead of LinAlgError, and save, "
    "tofile and fromfile fail on files"
}


def report(name: str, file: File, shipped_versions: list[Version], place: Place) -> None:
    if caveat := (_OF_SHIPPED if wheels.is_shipped(file) else _OF_PUBLISHED).get(name):
        if shipped_versions and not wheels.is_shipped(file):
            caveat += f"; use {name}=={shipped_versions[0]}, which has none of these faults"
        warn(caveat, place)
