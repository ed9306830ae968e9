# shellcheck shell=bash
# Sourced by the other scripts. Whatever they install for Zentry alone goes under $cache, outside the checkout.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${ZENTRY_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/zentry}
PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
export checkout cache

say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }
sha256() { if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; elif has sudo; then sudo "$@"; else die "run this as root, then try again: $*"; fi
}

# usage: install_packages DEBIAN_PACKAGE...
install_packages() {
  # What macOS lacks has the same name in Homebrew.
  if [ "$(uname -s)" = Darwin ] && has brew; then brew install --quiet "$@" >&2; return; fi
  has apt-get || die "install these with your package manager (their Debian names): $*"
  say "installing $*"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# usage: need_programs PROGRAM[:DEBIAN_PACKAGE]...
need_programs() {
  local wanted missing=()
  for wanted; do has "${wanted%%:*}" || missing+=("${wanted##*:}"); done
  [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

need_rust() {
  local oldest found
  oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$checkout/Cargo.toml")
  need_programs cc:build-essential curl
  if ! has cargo; then
    say "installing Rust with rustup"
    curl --proto '=https' --fail --silent --show-error --connect-timeout 10 https://sh.rustup.rs | sh -s -- -y --no-modify-path
  fi
  found=$(rustc --version | cut -d' ' -f2)
  [ "$(printf '%s\n' "$oldest" "$found" | sort -V | head -n 1)" = "$oldest" ] ||
    die "Rust $found is too old: Zentry needs $oldest. Run \`rustup update\`."
}

# Puts a Zellij that is new enough first on PATH.
need_zellij() {
  local folder
  folder=$("$checkout/scripts/setup/zellij")
  PATH=$folder:$PATH
}

# Puts a Node that is new enough first on PATH, and installs the tools that check and test the workbench.
need_workbench_tools() {
  local folder stamp=$checkout/workbench/node_modules/.installed lock=$checkout/workbench/package-lock.json
  folder=$("$checkout/scripts/setup/node")
  PATH=$folder:$PATH
  cmp -s "$lock" "$stamp" && return
  say "installing the workbench's tools"
  npm ci --prefix "$checkout/workbench" --no-audit --no-fund --no-update-notifier --loglevel error >&2
  cp "$lock" "$stamp"
}

target_dir() { echo "${CARGO_TARGET_DIR:-$checkout/target}"; }

# Compiler flags that keep the builder's folders out of the committed plugin.
remap_crates() {
  local registry
  for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do printf -- '--remap-path-prefix=%s=crates ' "$registry"; done
}
