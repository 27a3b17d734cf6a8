name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  CARGO_TERM_PROGRESS_WHEN: never

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      # These runners have cgroup v2, where tests/cluster.sh does not run.
      - run: kind create cluster --kubeconfig "$RUNNER_TEMP/kubeconfig" --wait 120s
      - name: Lint and test
        run: |
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig SCISSION_TEST_LOAD_IMAGE='kind load image-archive'
          SCISSION_TEST_HOST_ADDRESS=$(docker inspect kind-control-plane --format '{{.NetworkSettings.Networks.kind.Gateway}}')
          export SCISSION_TEST_HOST_ADDRESS
          .ci/run

  release:
    # It builds all of Python's wheels, which is too slow for each pull request.
    if: github.event_name == 'push'
    runs-on: ubuntu-22.04
    # lxml's libraries come from Debian. The binary needs a C library no older than this one's.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      - run: apt-get update -qq && cargo xtask dist
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist/*.tar.gz*

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, release]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
