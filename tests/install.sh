#!/usr/bin/env bash
# Installs the committed tree both ways that a stranger would, and runs each result from an empty home.
# Arguments go to `cargo install`: --debug reuses the dependencies that the tests have built.
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$checkout/target}
scratch=$(mktemp -d)
terminal=(tmux -f /dev/null -S "$scratch/tmux")
trap '"${terminal[@]}" kill-server 2>/dev/null || true; rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

shows() {
  for _ in {1..150}; do
    [[ $("${terminal[@]}" capture-pane -p -t "$1") == *"$2"* ]] && return
    sleep 0.2
  done
  "${terminal[@]}" capture-pane -p -t "$1" >&2
  fail "$1: the screen never showed $2"
}

# try ROOT: the binary that was installed there lists, opens the demo, and quits.
try() {
  mkdir "$1/home"
  local fleetdeck=(env -i "HOME=$scratch/$1/home" TERM=xterm-256color "$scratch/$1/bin/fleetdeck")
  [[ $("${fleetdeck[@]}" --demo list fleet) == *web-1* ]] || fail "$1: the demo's fleet lacks web-1"
  # shellcheck disable=SC2016
  "${terminal[@]}" new-session -d -s "$1" -x 150 -y 40 sh -c '"$@"; echo "exited with $?"; read -r _' sh "${fleetdeck[@]}" --demo
  shows "$1" web-1
  "${terminal[@]}" send-keys -t "$1" q
  shows "$1" "exited with 0"
  echo "install.sh: $1 works"
}

cargo install --locked --root from-git --git "file://$checkout" --rev "$(git -C "$checkout" rev-parse HEAD)" fleetdeck "$@"
try from-git

git clone --quiet "$checkout" clone
cargo package --locked --no-verify --manifest-path clone/Cargo.toml --target-dir packed
tar -xzf packed/package/fleetdeck-*.crate
cargo install --locked --root from-package --path fleetdeck-*/ "$@"
try from-package
