name: Tools
description: Rust, Node.js and micromamba; xtask installs the rest
runs:
  using: composite
  steps:
    - run: rustup toolchain install 1.95 --component clippy,rustfmt --target wasm32-wasip1 && rustup default 1.95
      shell: bash
    - uses: actions/setup-node@v4
      with:
        node-version: 20
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
