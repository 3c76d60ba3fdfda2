# shellcheck shell=bash disable=SC2034
# What the scripts in this folder share. Source it; do not run it.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

# Tools and toolchains that any number of checkouts can share.
cache=${EMBSIM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/embsim}

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# conda_package NAME VERSION installs one conda-forge package, without its
# dependencies, and prints its prefix.
conda_package() {
  local prefix=$cache/$1-$2
  if ! compgen -G "$prefix/conda-meta/$1-*.json" >/dev/null; then
    have micromamba || die "micromamba is needed to install $1 $2 from conda-forge"
    micromamba create --quiet --yes --no-deps --prefix "$prefix" \
      --override-channels --channel conda-forge "$1=$2" >&2 || die "cannot install $1 $2"
  fi
  echo "$prefix"
}

# rust_builds prints the rows of the table of Rust examples.
rust_builds() { grep -v -e '^#' -e '^$' "$root/firmware/examples/rust/builds.txt"; }
