# Shared by the scripts in this folder. Everything they install goes into .tools, except Debian packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
mkdir -p .tools/bin
TOOLS=$(cd .tools && pwd -P)
export PATH="$TOOLS/bin:$PATH"
# What installs from conda-forge on a machine without a conda client.
RATTLER=py-rattler==0.30.0

fail() {
  echo "error: $*" >&2
  exit 1
}

# apt_install PACKAGE...: true if Debian's packages could be installed.
apt_install() {
  local root=()
  command -v apt-get >/dev/null || return 1
  [ "$(id -u)" = 0 ] || root=(sudo)
  "${root[@]}" apt-get update -qq && "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# conda_install FOLDER SPEC...: installs from conda-forge into .tools/FOLDER, once.
conda_install() {
  local prefix="$TOOLS/$1" client
  shift
  [ -f "$prefix/.complete" ] && return
  rm -rf "$prefix"
  if client=$(command -v micromamba || command -v mamba || command -v conda); then
    "$client" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
  else
    "$TOOLS/rattler/bin/python" scripts/conda_forge.py "$prefix" "$@"
  fi
  touch "$prefix/.complete"
}

# venv_install FOLDER PYTHON REQUIREMENT...: makes the virtual environment .tools/FOLDER, again if the list has changed.
venv_install() {
  local prefix="$TOOLS/$1" python=$2
  shift 2
  [ "$(cat "$prefix/.complete" 2>/dev/null)" = "$*" ] && return
  [ -x "$prefix/bin/pip" ] || "$python" -m venv --clear "$prefix" || { apt_install python3-venv && "$python" -m venv --clear "$prefix"; }
  "$prefix/bin/python" -m pip install --quiet "$@"
  echo "$*" >"$prefix/.complete"
}
