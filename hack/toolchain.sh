#!/usr/bin/env bash
# Installs the conda-forge packages that an environment file lists, under the
# checkout. It does nothing if they are there already.
#
#   hack/toolchain.sh NAME FILE     installs FILE's packages in .toolchain/NAME
#
# It uses micromamba, mamba or conda from PATH. With none of them, it downloads
# micromamba from its makers' GitHub release, or from MICROMAMBA_URL, which
# MICROMAMBA_SHA256 can pin.
set -euo pipefail

readonly micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0/micromamba-linux-64
readonly micromamba_sha256=9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b

die() {
	echo "toolchain: $*" >&2
	exit 1
}

check_machine() {
	[[ $(uname -sm) == "Linux x86_64" ]] ||
		die "Linkfleet builds on Linux for x86-64, and this is $(uname -sm). Use a virtual machine, a container or WSL 2."
	grep -qw avx2 /proc/cpuinfo ||
		die "this CPU does not offer AVX2, which the FAISS build needs. In a virtual machine, pass the host's CPU features through."
	[[ $toolchain != *[[:space:],:\$\'\"]* ]] ||
		die "the compiler cannot be installed under $toolchain. Move the checkout to a path without spaces, commas, colons, quotes or dollar signs."
}

download() {
	if command -v curl >/dev/null; then
		curl --fail --location --retry 3 --progress-bar --output "$2" "$1"
	elif command -v wget >/dev/null; then
		wget --output-document "$2" "$1"
	else
		die "install curl or wget, or else micromamba, mamba or conda."
	fi
}

fetch_micromamba() {
	local url=${MICROMAMBA_URL:-$micromamba_release} checksum=${MICROMAMBA_SHA256:-} partial=$1.partial
	[[ $url != "$micromamba_release" ]] || checksum=$micromamba_sha256
	echo "Downloading micromamba" >&2
	download "$url" "$partial" ||
		die "could not download micromamba. Install micromamba, mamba or conda, or set MICROMAMBA_URL to a mirror."
	[[ -z $checksum || $(sha256sum <"$partial") == "$checksum "* ]] ||
		die "the micromamba download does not have the SHA-256 $checksum. Run this again, or install micromamba, mamba or conda."
	chmod +x "$partial"
	"$partial" --version >/dev/null 2>&1 ||
		die "the micromamba download does not run. MICROMAMBA_URL must name the program itself, not an archive or a page."
	mv "$partial" "$1"
}

install_packages() {
	local action=$1 installer packages
	if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
		installer=$toolchain/micromamba
		[[ -x $installer ]] || fetch_micromamba "$installer"
		# Its package cache stays under the checkout too.
		export MAMBA_ROOT_PREFIX=$toolchain/mamba
	fi
	# Packages are named on the command line, where all three installers agree,
	# and where a user's other channels can be ruled out.
	mapfile -t packages < <(awk '/^dependencies:/ {on = 1} on && $1 == "-" {print $2}' "$file")
	echo "Installing $file in $prefix" >&2
	"$installer" "$action" --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
}

[[ $# == 2 && $1 =~ ^[a-z0-9-]+$ && -f $2 ]] || die "usage: hack/toolchain.sh NAME FILE"
toolchain=$(cd "$(dirname "$0")/.." && pwd -P)/.toolchain
prefix=$toolchain/$1
file=$2
check_machine
mkdir -p "$toolchain"
exec 9>"$toolchain/.lock"
flock 9

# The stamp is written last. It names the prefix, since packages embed that
# path and do not survive a move of the checkout.
stamp=$prefix/.installed
wanted=$(echo "$prefix" && cat "$file")
installed=$(cat "$stamp" 2>/dev/null || true)
if [[ $installed == "$wanted" ]]; then
	exit
elif [[ ${installed%%$'\n'*} == "$prefix" ]]; then
	install_packages install
else
	rm -rf "$prefix"
	install_packages create
fi
echo "$wanted" >"$stamp"
