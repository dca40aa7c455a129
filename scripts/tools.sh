# Sourced by ./run, ./test and .ci/run, with $checkout set. Leaves `uv` on the path.

tools=$checkout/.tools
unpacked=$tools/debian

# Debian keeps servers off the usual path.
find_programs() {
    local folder
    for folder in "$tools/bin" {,"$unpacked"}/usr/{lib/postgresql/*/bin,lib/chromium,sbin,bin}; do
        [[ ! -d $folder || :$PATH: == *:$folder:* ]] || PATH=$PATH:$folder
    done
    [[ -d $unpacked ]] || return 0
    for folder in "$unpacked"{,/usr}/lib/*-linux-gnu{,/pulseaudio}; do
        export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder
    done
    [[ -f /etc/fonts/fonts.conf ]] || export FONTCONFIG_FILE=$unpacked/fonts.conf
}

# Needs no privilege: the packages, and what they need that the system lacks, go into the checkout.
unpack_packages() {
    local package cache=$tools/apt
    local apt=(apt-get -qq -o "Dir::State::Lists=$cache/lists" -o "Dir::Cache=$cache" -o Debug::NoLocking=true)
    mkdir -p "$cache"/{lists,archives}/partial "$unpacked"
    "${apt[@]}" update 2>&1 | grep -v '^rm: ' || true # An image's own hook fails to empty the system's cache.
    "${apt[@]}" install --download-only --no-install-recommends "$@"
    for package in "$cache"/archives/*.deb; do
        dpkg-deb --extract "$package" "$unpacked"
    done
    echo "<fontconfig><dir>$unpacked/usr/share/fonts</dir><cachedir>$cache</cachedir></fontconfig>" >"$unpacked/fonts.conf"
    rm -rf "$cache" "$unpacked"/usr/bin/chromium* # Those are scripts, which work only in their usual place.
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "Missing: $*. Install them with your system's package manager." >&2
        return
    fi
    echo "Installing $*." >&2
    if ((EUID == 0)); then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
    else
        unpack_packages "$@"
    fi >&2
    find_programs
}

# Each argument is PROGRAM:PACKAGE. Installs the packages whose programs are missing.
require_programs() {
    local each missing=()
    for each in "$@"; do
        command -v "${each%:*}" >/dev/null || missing+=("${each#*:}")
    done
    ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

find_programs
# A system's own Python refuses a plain `pip install` (PEP 668), so uv goes inside the checkout.
if ! uv --version >/dev/null 2>&1; then
    if python3 -c "import ensurepip" 2>/dev/null; then
        python3 -m venv "$tools"
        "$tools/bin/pip" install --quiet --force-reinstall uv
    else
        install_packages python3-pip
        PYTHONPATH=$unpacked/usr/lib/python3/dist-packages python3 -m pip install --quiet --upgrade --target "$tools" uv
    fi
    find_programs
fi
