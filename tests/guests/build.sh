#!/usr/bin/env bash
# Usage: build.sh TARGET_DIR
# Builds the test guests, and prints the directory that holds them.
set -euo pipefail
cd "$(dirname "$0")"

options=(--locked --quiet --profile=guest --target=wasm32-wasip1 --target-dir="$1/guests")
../../bundles/with-wasi.sh cargo build "${options[@]}" --bins --example={cold_loader,loader,scripted_loader,template_loader}
# Real components, as a user's own toolchain would make them. The others stay preview 1 modules.
for example in component keyvalue; do
  ../../bundles/with-wasi.sh cargo rustc "${options[@]}" --example "$example" -- -C linker=wasm-component-ld
done
echo "$1/guests/wasm32-wasip1/guest"
