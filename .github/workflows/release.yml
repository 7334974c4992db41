# Builds and packs every platform. The tarballs become the run's artifact; publishing is left to a
# maintainer: `npm publish` the runtime's, then the command's.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  pack:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - name: Check that the tag names the packages' version
        if: github.ref_type == 'tag'
        run: |
          for manifest in package.json runtime/package.json; do
            test "v$(node -p "require('./$manifest').version")" = "$GITHUB_REF_NAME"
          done
      - run: bash .ci/run
      - run: npm run test:install
      - run: npm run pack -- build/tarballs
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: build/tarballs/*.tgz
          if-no-files-found: error

  start:
    needs: pack
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          name: tarballs
      - run: sudo apt-get update && sudo apt-get install -y libclang1-19 libclang-common-19-dev
      - name: Install the tarballs, and run a new project on real hardware
        run: |
          npm install ./*.tgz
          npx --no ffi-gen init
          npm start | grep "y = 12, 24, 36"
