# Sourced by ./run, ./test and .ci/run, with $checkout set. Leaves `uv` on the path.

# On Debian and Ubuntu, install those of these packages that are missing.
install_packages() {
    local package missing=() sudo=
    for package in "$@"; do
        dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Install ${missing[*]} with your system's package manager, then try again." >&2
        return 1
    fi
    echo "Installing ${missing[*]} with apt-get." >&2
    ((EUID == 0)) || sudo=sudo
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# A system's own Python refuses `pip install` (PEP 668), so uv gets an environment inside the checkout.
PATH=$PATH:$checkout/.tools/bin
if ! uv --version >/dev/null 2>&1; then
    python3 -c "import ensurepip" 2>/dev/null || install_packages python3-venv
    python3 -m venv --clear "$checkout/.tools"
    "$checkout/.tools/bin/pip" install --quiet uv
fi
