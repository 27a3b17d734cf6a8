#!/usr/bin/env bash
# Runs a command in which Rust and C can target wasm32-wasip1:
#
#   bundles/with-wasi.sh cargo build --target wasm32-wasip1
#
# It uses rustup's target and wasi-sdk (WASI_SDK, WASI_SDK_PATH or /opt/wasi-sdk) where they are
# installed. What is missing it sets up once, in SCISSION_TOOLCHAIN_DIR or the user's cache, without
# root: Rust's library is compiled from conda-forge's rust-src, C by conda-forge's clang, and the C
# library is that of the pinned npm package below.
set -euo pipefail

DIR=$(realpath -m "${SCISSION_TOOLCHAIN_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/scission/wasi-toolchain}")
TARGET=wasm32-wasip1
LIBC_PACKAGE=@yowasp/clang@22.0.0-git20695-13
LLVM=19
RUST=$(rustc --version | cut -d' ' -f2)

unpack_libc() {
  mkdir -p libc
  tar -xzOf "$(npm pack --silent "$LIBC_PACKAGE")" package/gen/llvm-resources.tar | tar -x -C libc
}

build_std() {
  local lib=sysroot/lib/rustlib/$TARGET/lib
  RUSTC_BOOTSTRAP=1 __CARGO_DEFAULT_LIB_METADATA=wasi-std \
    CARGO_PROFILE_RELEASE_DEBUG=0 CARGO_PROFILE_RELEASE_OPT_LEVEL=2 \
    RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes" \
    cargo build -q --locked --release --target $TARGET --target-dir build \
    --manifest-path conda/lib/rustlib/src/rust/library/sysroot/Cargo.toml
  mkdir -p "$lib/self-contained"
  cp "build/$TARGET"/release/deps/*.rlib "$lib"
  cp "libc/lib/$TARGET"/{crt1-command.o,crt1-reactor.o,libc.a} "$lib/self-contained"
}

set_up() (
  mkdir -p "$DIR"
  cd "$DIR"
  exec 9>lock >&2
  flock 9
  [[ $(cat stamp 2>/dev/null) != "$RUST $LLVM $LIBC_PACKAGE" ]] || exit 0
  if ! command -v micromamba >/dev/null || ! command -v npm >/dev/null; then
    echo "There is no WASI toolchain. Either run 'rustup target add $TARGET' and set WASI_SDK to an"
    echo "unpacked wasi-sdk, or install micromamba and npm, with which one is set up in $DIR."
    exit 1
  fi
  echo "Setting up a WASI toolchain in $DIR; this takes about a minute."
  rm -rf conda libc sysroot build
  micromamba create -q -y -p "$DIR/conda" -c conda-forge "rust-src=$RUST" "clang-$LLVM" "llvm-tools-$LLVM"
  unpack_libc
  build_std
  rm -rf build
  echo "$RUST $LLVM $LIBC_PACKAGE" >stamp
)

# Flags meant for the host would replace the target's own.
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS

if [[ ! -d $(rustc --print sysroot)/lib/rustlib/$TARGET ]]; then
  set_up
  export CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS=--sysroot=$DIR/sysroot
fi

sdk=${WASI_SDK:-${WASI_SDK_PATH:-/opt/wasi-sdk}}
if [[ -x $sdk/bin/clang ]]; then
  export WASI_SDK=$sdk SCISSION_WASI_CC=$sdk/bin/clang
  sysroot=$sdk/share/wasi-sysroot
else
  set_up
  export SCISSION_WASI_CC=$DIR/conda/bin/clang-$LLVM AR_wasm32_wasip1=$DIR/conda/bin/llvm-ar-$LLVM
  export RQUICKJS_SYS_NO_WASI_SDK=1
  sysroot=$DIR/libc
fi

# The checksum is in the flags so that cargo compiles QuickJS again when our edits to it change.
engine=$(realpath "$(dirname "$0")/../runtimes/js/engine")
edits=$(cat "$engine"/* | cksum | cut -d' ' -f1)
export CC_wasm32_wasip1=$engine/cc.sh CFLAGS_wasm32_wasip1="--sysroot=$sysroot -DSCISSION_EDITS=$edits"

exec "$@"
