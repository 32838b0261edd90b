name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [24]
        include:
          - os: ubuntu-latest
            node: 20
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # A test that drives a missing program is skipped.
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends quilt zsh fish dpkg-dev exfat-fuse exfatprogs
      - if: runner.os == 'macOS'
        run: brew install quilt fish
      - run: npm ci
      - run: npm test
      - name: Test on a case-insensitive mount, which needs root
        if: runner.os == 'Linux' && !cancelled()
        run: sudo env "PATH=$PATH" npx vitest run test/systems
