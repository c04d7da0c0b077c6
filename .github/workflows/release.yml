name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/fleetdeck
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install the toolchain
        run: rustup toolchain install stable --profile minimal --target "$TARGET" && rustup default stable
      - name: Install musl's C compiler
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: cargo build --locked --release --target "$TARGET"
      - name: Check that it is static and stripped
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep -E 'static(ally|-pie) linked.*, stripped'
      - name: Check that it runs from an empty home
        run: env -i HOME="$(mktemp -d)" "$BINARY" --demo list fleet
      - name: Pack
        run: |
          folder=fleetdeck-$TARGET
          mkdir -p "$folder/completions"
          cp -R "$BINARY" LICENSE README.md assets/config.toml assets/schemas "$folder"
          "$BINARY" man >"$folder/fleetdeck.1"
          "$BINARY" completions bash >"$folder/completions/fleetdeck.bash"
          "$BINARY" completions zsh >"$folder/completions/_fleetdeck"
          "$BINARY" completions fish >"$folder/completions/fleetdeck.fish"
          tar -czf "$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: "*.tar.gz"
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- *.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*.tar.gz SHA256SUMS
