# Sourced by the other scripts. Each step is skipped when it has been done, so that a second run takes no time.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# need PROGRAM DEBIAN_PACKAGE HOMEBREW_PACKAGE
need() {
  command -v "$1" >/dev/null || install_package "$2" "$3"
}

# install_package DEBIAN_PACKAGE HOMEBREW_PACKAGE [APT_ARGUMENT...]
install_package() {
  echo "Installing $1…" >&2
  if command -v apt-get >/dev/null; then
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq "$1" "${@:3}" >/dev/null
  elif command -v brew >/dev/null; then
    brew install "$2"
  else
    echo "Install $1 with your system's package manager, then run this again." >&2
    exit 1
  fi
}

# when_changed STAMP FILE... -- COMMAND...: runs the command unless it has succeeded since the files last changed.
when_changed() {
  local stamp=$1 files=()
  shift
  while [ "$1" != -- ]; do files+=("$1") && shift; done
  shift
  cat "${files[@]}" | cmp -s - "$stamp" && return
  echo "Installing what ${files[0]} lists…" >&2
  "$@"
  cat "${files[@]}" >"$stamp"
}

install_requirements() {
  if [ "$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! compgen -G '.venv/lib/*/site-packages/nvidia' >/dev/null; then
    scripts/cpu-torch .venv/bin/pip --no-compile
  fi
  .venv/bin/pip install --quiet --no-compile -r requirements.txt
}

if [ ! -x .venv/bin/pip ]; then
  need python3 python3 python
  if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Scopeline needs Python 3.11 or newer as python3." >&2
    exit 1
  fi
  python3 -c 'import ensurepip' 2>/dev/null || install_package python3-venv python
  python3 -m venv .venv
fi
# It runs beside the installation of programs. Wait for it before using .venv.
when_changed .venv/installed requirements.txt pyproject.toml -- install_requirements &
installing_packages=$!
need ffmpeg ffmpeg ffmpeg
