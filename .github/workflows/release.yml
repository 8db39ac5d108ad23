# A tag such as v0.1.0 builds the archives, wheels, npm packages and VS Code packages, and attaches them to a draft release.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        # A binary runs on the glibc that built it and on later ones, so these are the oldest on offer.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: rustup update stable
      - name: Package
        run: |
          archive=$(scripts/package packages)
          scripts/vsix "${archive%.tar.gz}.vsix" target/release/redgreen
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: packages
  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum redgreen-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes redgreen-* SHA256SUMS
