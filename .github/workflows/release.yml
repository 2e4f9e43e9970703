# A tag such as v0.1.0 makes a release. Started by hand on a branch, it stops before publishing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - run: mkdir -p dist/release && npm pack --pack-destination dist/release
      - run: scripts/compile all
      - uses: actions/upload-artifact@v6
        with:
          name: release
          path: dist/release
          if-no-files-found: error

  smoke:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, file: hilt-linux-x64 }
          - { runner: ubuntu-24.04-arm, file: hilt-linux-arm64 }
          - { runner: macos-15-intel, file: hilt-macos-x64 }
          - { runner: macos-15, file: hilt-macos-arm64 }
          - { runner: windows-2025, file: hilt-windows-x64.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      HILT: release/${{ matrix.file }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v7
        with:
          name: release
          path: release
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends qemu-system-arm
      - if: runner.os == 'macOS'
        run: brew install qemu
      - if: runner.os == 'Windows'
        run: choco install -y --no-progress qemu && echo 'C:\Program Files\qemu' >>"$GITHUB_PATH"
      - name: Start it and run the demo
        run: |
          chmod +x "$HILT"
          "$HILT" --version
          "$HILT" demo

  publish:
    if: github.ref_type == 'tag'
    needs: [test, smoke]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: release
      - run: sha256sum --check SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
