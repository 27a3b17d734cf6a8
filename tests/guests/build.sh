#!/usr/bin/env bash
# Usage: build.sh TARGET_DIR
# Builds the test guests, and prints the directory that holds them.
set -euo pipefail
cd "$(dirname "$0")"

options=(--locked --quiet --profile=guest --target=wasm32-wasip1 --target-dir="$1/guests")
../../bundles/with-wasi.sh cargo build "${options[@]}" --bins --example={cold_loader,loader,scripted_loader,template_loader}
# A real component, as a user's own toolchain would make it. The others stay preview 1 modules.
../../bundles/with-wasi.sh cargo rustc "${options[@]}" --example component -- -C linker=wasm-component-ld
echo "$1/guests/wasm32-wasip1/guest"
