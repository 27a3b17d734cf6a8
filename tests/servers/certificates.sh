#!/usr/bin/env bash
# Writes two authorities into the current directory. `ca` signs `server`, for the name localhost only, and `client`.
# `other-ca` signs nothing. Each has a NAME.pem and a NAME.key. If EXTRA_ADDRESS is set, `server` is for it too.
set -euo pipefail

certify() {
  local name=$1 subject=$2
  shift 2
  openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
    -subj "/CN=$subject" -out "$name.pem" -keyout "$name.key" -addext subjectKeyIdentifier=hash "$@"
}

# Python's default context refuses a chain that lacks key identifiers or the authority's key usage.
authority=(-addext 'basicConstraints=critical,CA:TRUE' -addext 'keyUsage=critical,keyCertSign')
leaf=(-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext authorityKeyIdentifier=keyid)
certify ca test-ca "${authority[@]}"
certify other-ca test-other-ca "${authority[@]}"
certify server localhost "${leaf[@]}" -addext extendedKeyUsage=serverAuth \
  -addext "subjectAltName=DNS:localhost${EXTRA_ADDRESS:+,IP:$EXTRA_ADDRESS}"
certify client test-client "${leaf[@]}" -addext extendedKeyUsage=clientAuth
