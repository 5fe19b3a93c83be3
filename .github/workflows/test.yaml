name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: python:3.11 # Debian, whose Chromium .ci/run installs.
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: .ci/run

  elsewhere:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.13"
          activate-environment: true
      - run: uv pip install . mediafile
      - run: python tests/platforms/library.py "$RUNNER_TEMP/journey"
      - run: python tests/platforms/journey.py "$RUNNER_TEMP/journey"
      - if: runner.os == 'macOS'
        run: smlentf run demo
