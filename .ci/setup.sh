# Sourced by ./start and ./check, from the top of the checkout. Installs only what is missing, and says so.

say() { printf '%s\n' "$*" >&2; }
fail() { say "$*"; exit 1; }
has() { local name; for name in "$@"; do command -v "$name" >/dev/null && return; done; return 1; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_packages WHAT APT DNF PACMAN BREW: each of the four is a list of that manager's packages.
install_packages() {
  local command answer
  if has apt-get; then command="apt-get install -y -qq --no-install-recommends $2"
  elif has dnf; then command="dnf install -y $3"
  elif has pacman; then command="pacman -S --noconfirm --needed $4"
  elif has brew; then say "Installing $1: brew install $5"; brew install $5; return
  else fail "Please install $1 with your system's package manager, then run this again."
  fi
  if [ "$(id -u)" != 0 ]; then
    { [ -t 0 ] && has sudo; } || fail "Missing: $1. Run this as root, then try again: $command"
    read -r -p "Missing: $1. Run 'sudo $command'? [y/N] " answer
    [[ $answer == [yY]* ]] || fail "Nothing was installed. Run that command yourself, then try again."
  fi
  say "Installing $1: $command"
  if has apt-get && [ -z "${apt_is_updated:-}" ]; then
    as_root apt-get update -qq >&2
    apt_is_updated=1
  fi
  as_root env DEBIAN_FRONTEND=noninteractive $command >/dev/null
}

need_browser() {
  # Playwright's driver links to it, and a minimal system lacks it.
  [ "$(uname)" = Darwin ] || compgen -G '/usr/lib*/libatomic.so.1' >/dev/null || compgen -G '/usr/lib/*/libatomic.so.1' >/dev/null ||
    install_packages libatomic libatomic1 libatomic gcc-libs ""
  has chromium-headless-shell chrome-headless-shell chromium chromium-browser google-chrome && return
  [ -n "${ANCHORBOARD_CHROMIUM:-}" ] || [ -d /Applications/Chromium.app ] || [ -d "/Applications/Google Chrome.app" ] && return
  # Only Debian packages the headless shell, which is the faster one.
  local debian=chromium-browser
  grep -qs '^ID=debian' /etc/os-release && debian="chromium-headless-shell chromium-sandbox"
  install_packages Chromium "$debian" chromium chromium "--cask google-chrome"
}

# Text decides where controls land, so scores depend on the usual fonts being there.
need_fonts() {
  [ "$(uname)" = Darwin ] && return
  local family
  for family in LiberationSans DejaVuSans NotoColorEmoji; do
    if [ -z "$(find /usr/share/fonts /usr/local/share/fonts -iname "$family*" -print -quit 2>/dev/null)" ]; then
      install_packages fonts "fontconfig fonts-liberation fonts-dejavu-core fonts-noto-color-emoji" \
        "liberation-sans-fonts dejavu-sans-fonts google-noto-color-emoji-fonts" "ttf-liberation ttf-dejavu noto-fonts-emoji" ""
      return
    fi
  done
}

need_queue_server() {
  has valkey-server redis-server || install_packages "a queue server" redis-server valkey valkey redis
}

# need_python_packages LOCK_FILE
need_python_packages() {
  local python stamp=".venv/$1.installed"
  if [ ! -f .venv/pyvenv.cfg ] || ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
    for python in python3 python3.14 python3.13 python3.12 python3.11 ""; do
      [ -n "$python" ] || fail "Anchorboard needs Python 3.11 or newer."
      "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    "$python" -c 'import ensurepip' 2>/dev/null || install_packages "Python's venv module" python3-venv python3 python python
    say "Creating .venv"
    "$python" -m venv .venv
  fi
  # The folder is part of it, because a moved checkout has to be installed again.
  local wanted="$PWD $(cat "$1" pyproject.toml | cksum)"
  [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
  say "Installing the Python packages of $1 into .venv (a few minutes, the first time)"
  local pip=(.venv/bin/python -m pip --disable-pip-version-check --quiet install)
  "${pip[@]}" --require-hashes --no-deps -r "$1"
  "${pip[@]}" --no-deps --no-build-isolation --editable .
  printf '%s' "$wanted" >"$stamp"
}

need_postgresql() {
  has initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null ||
    install_packages PostgreSQL postgresql postgresql-server postgresql postgresql
}

# need_from_conda PROGRAM PACKAGE FOLDER: for programs that Debian lacks, or has too old.
need_from_conda() {
  local conda prefix="$PWD/.venv/$3"
  export PATH="$PATH:$prefix/bin"
  has "$1" && return
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    fail "The full check needs $1 on PATH, or micromamba to fetch it from conda-forge."
  say "Installing $2 from conda-forge into .venv/$3"
  "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2 ||
    fail "$2 could not be fetched from conda-forge."
}

need_object_store() {
  need_from_conda weed seaweedfs seaweedfs
}

# The tests start an engine of their own, which only root can do. For other users they are skipped.
need_docker() {
  [ "$(id -u)" = 0 ] || return 0
  has dockerd || install_packages "a Docker engine" docker.io moby-engine docker docker
  { has busybox && has nft && has iptables && has ip; } ||
    install_packages "tools for test images and networks" "busybox-static nftables iptables iproute2" \
      "busybox nftables iptables iproute" "busybox nftables iptables iproute2" ""
  need_from_conda docker-compose docker-compose compose
}
