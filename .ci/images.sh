# Sourced by .ci/run. Buildah needs no engine and no registry this way, but it needs root.

export BUILDAH_ISOLATION=chroot CONTAINERS_STORAGE_CONF=$scratch/storage.conf
printf '[storage]\ndriver = "vfs"\ngraphroot = "%s"\nrunroot = "%s"\n' "$scratch"/{images,locks} >"$CONTAINERS_STORAGE_CONF"

# Prints the name of a new container: the least of Debian, with these packages.
# It reaches the package indexes as this machine does, by its certificates and its environment.
debian_container() {
    local container root setting certificates=/etc/ssl/certs/ca-certificates.crt
    container=$(buildah from scratch)
    root=$(buildah mount "$container")
    mmdebstrap --quiet --variant minbase --include "ca-certificates $*" bookworm "$root" >&2
    cp "${SSL_CERT_FILE:-$certificates}" "$root/etc/ssl/trusted.pem"
    buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin --env LANG=C.UTF-8 \
        --env={SSL_CERT_FILE,PIP_CERT}=/etc/ssl/trusted.pem "$container"
    while read -r setting; do
        buildah config --env "$setting" "$container"
    done < <(env | grep -E '^(PIP_INDEX_URL|UV_(DEFAULT_)?INDEX[A-Z_]*|[A-Za-z]+_(proxy|PROXY))=')
    echo "$container"
}

# Builds the Dockerfile as `triage`, on a stand-in for Python's official image.
build_image() {
    local base
    base=$(debian_container python3-pip python-is-python3)
    rm "$(buildah mount "$base")"/usr/lib/python3*/EXTERNALLY-MANAGED
    buildah commit --quiet --rm "$base" stand-in >/dev/null
    buildah bud --quiet --pull-never --build-arg BASE=localhost/stand-in --tag triage .
}

# Runs a command in a copy of the checkout, as this user, on a Debian with nothing installed.
on_fresh_debian() {
    local user=$1 container root
    container=$(debian_container)
    root=$(buildah mount "$container")
    buildah run "$container" useradd --create-home newcomer
    mkdir "$root/checkout"
    git ls-files -z | tar --create --null --files-from - | tar --extract --directory "$root/checkout"
    buildah run "$container" chown --recursive "$user" /checkout
    buildah run --user "$user" --workingdir /checkout --env CI=true "$container" -- bash -euc "$2"
    buildah rm "$container" >/dev/null
}
