name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  # The oldest that Cargo.toml allows. The lints differ between releases.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/zentry
            ~/.cargo/registry
            target
          key: ${{ matrix.os }}-${{ hashFiles('Cargo.lock', 'scripts/setup/*') }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - name: Allow the user namespaces that the fault tests need
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - if: runner.os == 'Linux'
        run: scripts/lint
      - run: scripts/test

  archive:
    strategy:
      fail-fast: false
      matrix:
        # An archive needs a glibc as new as its builder's.
        os: [ubuntu-22.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/package --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: zentry-${{ runner.os }}-${{ runner.arch }}
          path: dist/*
          if-no-files-found: error
