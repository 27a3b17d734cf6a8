"""OpenSSL, at the version in cryptography's own wheels, as static libraries. It needs perl and make."""

import os
from pathlib import Path

from native import cache
from native.build import Build
from native.recipe import files_of
from native.sources import Crate

SOURCE = Crate("openssl-src", "400.1.1+4.1.1", "3d7dbf75536463b8819db223632b7feac23407bdb4297487b19973883726e4de")
#: What WASI lacks.
IMPOSSIBLE = "asm async autoload-config dso module secure-memory shared sock threads ui-console"
#: What cryptography never calls.
UNUSED = "apps cmp cms comp ct docs ech makedepend slh-dsa sm2-precomp srp ssl-trace tests ts"
OPTIONS = [
    "linux-generic32",
    *(f"no-{feature}" for feature in f"{IMPOSSIBLE} {UNUSED}".split()),
    "--with-rand-seed=getrandom",
    "CFLAGS=-O2 -DNO_SYSLOG -DNO_CHMOD",
]


def compile_libraries(build: Build) -> Path:
    """Returns the directory that has `include`, libcrypto.a and libssl.a."""
    tree, tools = build.unpack(SOURCE, files_of(__name__)) / "openssl", build.toolchain
    # OpenSSL records the compiler's command, so that is given without its directory.
    env = {"PATH": f"{tools.cc.parent}{os.pathsep}{os.environ['PATH']}"}
    command = [*OPTIONS, f"CC={tools.cc.name}", f"AR={tools.ar}", f"RANLIB={tools.ranlib}"]
    stamp = tree / f"configured-{cache.key(command)}"
    if not stamp.is_file():
        for old in tree.glob("configured-*"):
            build.run("make", "--silent", "clean", cwd=tree)
            old.unlink()
        build.run("perl", "Configure", *command, cwd=tree, env=env)
        stamp.touch()
    build.run("make", "--silent", f"--jobs={build.jobs}", "build_libs", cwd=tree, env=env)
    return tree
