"""PostgreSQL's client library, with TLS, as a static library. files/libpq has the headers that WASI lacks."""

from dataclasses import dataclass, replace
from pathlib import Path

from native import cache
from native.build import Build
from native.recipe import files_of
from native.recipes import cryptography, openssl
from native.sources import Crate

SOURCE = Crate("pq-src", "0.3.15+libpq-19.0", "08d29f57f03d6de963083c65bbe24f94353f6046bb206b0a1df4adbe1e4aeb8d")
FILES = {
    "interfaces/libpq": """fe-auth fe-auth-oauth fe-auth-scram fe-cancel fe-connect fe-exec fe-lobj fe-misc fe-protocol3
        fe-secure fe-secure-common fe-secure-openssl fe-trace libpq-events pqexpbuffer""",
    "common": """base64 cryptohash_openssl encnames hmac_openssl ip jsonapi link-canary md5_common pg_prng saslprep
        scram-common string unicode_norm wchar""",
    "port": """chklocale inet_net_ntop noblock pg_bitutils pg_strong_random pgstrcasecmp snprintf strerror
        timingsafe_bcmp""",
}


@dataclass(frozen=True)
class Library:
    #: What to compile its users with.
    flags: list[str]
    archives: list[Path]
    licences: dict[str, Path]


def compile_library(build: Build) -> Library:
    tree, tls = build.unpack(SOURCE, files_of(__name__)), _openssl(build)
    source = tree / "source/src"
    includes = (files_of(__name__), tree / "additional_include", source / "include", source / "interfaces/libpq")
    flags = [f"-I{directory}" for directory in includes]
    sources = [source / directory / f"{name}.c" for directory, names in FILES.items() for name in names.split()]
    # As in PostgreSQL's own build, the last makes the JSON parser use libpq's buffers, which report a lack of memory.
    options = ["-Os", "-fno-strict-aliasing", "-fwrapv", f"-I{tls}/include", "-DFRONTEND", "-DJSONAPI_USE_PQEXPBUFFER"]
    archive = build.archive("pq", build.compile("libpq", sources, [*flags, *options]))
    licences = {"libpq": files_of(__name__) / "COPYRIGHT", "openssl": tls / "LICENSE.txt"}
    return Library(flags, [archive, tls / "libssl.a", tls / "libcrypto.a"], licences)


def _openssl(build: Build) -> Path:
    """OpenSSL takes minutes to compile, so this uses the directory in which cryptography's recipe does that."""
    directory = build.directory.with_name(f"cryptography-{cryptography.VERSION}")
    with cache.locked(directory):
        directory.mkdir(exist_ok=True)
        return openssl.compile_libraries(replace(build, directory=directory))
