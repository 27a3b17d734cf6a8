#!/usr/bin/env bash
# The C compiler of the guests: $SCISSION_WASI_CC, except that QuickJS is first edited by the sed scripts here.
set -euo pipefail

rules=$(cat "$(dirname "$0")"/*.sed)
arguments=()
for argument; do
  if [[ $argument == */quickjs.c ]]; then
    # Each rule begins with an address. One that a new QuickJS no longer matches would fail silently.
    while read -r address; do
      if [[ $(sed -n "/$address/=" "$argument" | wc -l) -ne 1 ]]; then
        echo "QuickJS has changed: /$address/ in $(dirname "$0") must match exactly one line" >&2
        exit 1
      fi
    done < <(grep '^/' <<<"$rules" | cut -d/ -f2)
    sed -e "$rules" "$argument" >"${argument%.c}-edited.c"
    argument=${argument%.c}-edited.c
  fi
  arguments+=("$argument")
done
exec "$SCISSION_WASI_CC" "${arguments[@]}"
