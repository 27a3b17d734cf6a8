"""Compiles a PyO3 crate to a static library, which `Build.link` makes an extension of."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from native import cache
from native.build import Argument, Build
from native.sources import cargo_home

TARGET = "wasm32-wasip1"
PYTHON = "implementation=CPython\nversion=3.14\nshared=true\nabi3=false\npointer_width=32\n"


def compile_crate(
    build: Build,
    crate: Path,
    library: str,
    *,
    opt_level: str = "s",
    features: Sequence[str] = (),
    env: Mapping[str, Argument] = {},
) -> Path:
    """`library` is the name of the crate's library. Packages share a target directory, and so PyO3's build."""
    root = cache.ROOT / "rust" / build.toolchain.key
    cache.write_if_changed(root / "pyo3.txt", f"{PYTHON}suppress_build_script_link_lines=true\n")
    flags = [f"--sysroot={_sysroot(build, root)}", "-Ctarget-feature=+simd128", *_flags(build)]
    variables: dict[str, Argument] = {
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags),
        "CARGO_PROFILE_RELEASE_LTO": "fat",
        "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "1",
        "CARGO_PROFILE_RELEASE_OPT_LEVEL": opt_level,
        "CARGO_PROFILE_RELEASE_STRIP": "debuginfo",
        "PYO3_CONFIG_FILE": root / "pyo3.txt",
        "PYO3_BUILD_EXTENSION_MODULE": "1",
        "CC_wasm32_wasip1": build.toolchain.cc,
        "AR_wasm32_wasip1": build.toolchain.ar,
        "CFLAGS_wasm32_wasip1": "",
    }
    # A cdylib would have its own copy of the C library.
    options = ["--lib", "--crate-type=staticlib", f"--features={','.join(features)}"]
    build.run("cargo", "rustc", *_options(build, root / "target"), *options, cwd=crate, env={**variables, **env})
    return root / f"target/{TARGET}/release/lib{library}.a"


def _options(build: Build, target: Path) -> list[str]:
    return ["--quiet", "--locked", "--release", f"--target={TARGET}", f"--target-dir={target}", f"--jobs={build.jobs}"]


def _flags(build: Build) -> list[str]:
    """A panic's message names its source file, which should not depend on the machine that compiled it."""
    prefixes = {cargo_home(): "/cargo", build.toolchain.rust_source: "/rust", cache.ROOT: ""}
    return ["-Crelocation-model=pic", *(f"--remap-path-prefix={old}={new}" for old, new in prefixes.items())]


def _sysroot(build: Build, root: Path) -> Path:
    """Builds Rust's standard library, since neither rustup's nor that of `with-wasi.sh` is position-independent."""
    sysroot, scratch = root / "sysroot", root / "std"
    libraries = sysroot / f"lib/rustlib/{TARGET}/lib"
    with cache.locked(sysroot):
        if not libraries.is_dir():
            flags = ["-Zforce-unstable-if-unmarked", "-Cembed-bitcode=yes", *_flags(build)]
            variables = {
                "RUSTC_BOOTSTRAP": "1",
                "__CARGO_DEFAULT_LIB_METADATA": "wasi-pic-std",
                "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(flags),
                "CARGO_PROFILE_RELEASE_DEBUG": "0",
                "CARGO_PROFILE_RELEASE_OPT_LEVEL": "2",
            }
            manifest = f"--manifest-path={build.toolchain.rust_source}/std/Cargo.toml"
            build.run("cargo", "build", *_options(build, scratch), manifest, env=variables)
            libraries.parent.mkdir(parents=True, exist_ok=True)
            (scratch / f"{TARGET}/release/deps").rename(libraries)
            shutil.rmtree(scratch)
    return sysroot
