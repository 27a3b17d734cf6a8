#!/usr/bin/env bash
# Fails, saying what to install, unless this machine has all that building Scission needs besides Rust.
set -euo pipefail

has() { command -v "$1" >/dev/null; }
missing=()

has "${CC:-cc}" || has cc || missing+=("a C compiler: install gcc or clang (on Debian and Ubuntu, build-essential)")

if ! has node || ! has npm; then
  missing+=("Node.js 20 or later, with npm: see https://nodejs.org/en/download")
elif version=$(node --version) && major=${version%%.*} && ((${major#v} < 20)); then
  missing+=("Node.js 20 or later (this machine has $version): see https://nodejs.org/en/download")
fi

toolchain=${SCISSION_TOOLCHAIN_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/scission/wasi-toolchain}
sdk=${WASI_SDK:-${WASI_SDK_PATH:-/opt/wasi-sdk}}
if ! has micromamba && [[ ! -f $toolchain/stamp ]] &&
  [[ ! -x $sdk/bin/clang || ! -d $(rustc --print sysroot)/lib/rustlib/wasm32-wasip1 ]]; then
  missing+=("micromamba, with which the build sets up a WASI toolchain: see https://mamba.readthedocs.io
    (or run 'rustup target add wasm32-wasip1', and set WASI_SDK to an unpacked wasi-sdk)")
fi

if ((${#missing[@]} > 0)); then
  printf '\nBuilding Scission needs:\n' >&2
  printf '  - %s\n' "${missing[@]}" >&2
  printf 'Install that, and run the same command again.\n\n' >&2
  exit 1
fi
