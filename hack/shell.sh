#!/usr/bin/env bash
# The shell of the Makefile's recipes: strict, with the checkout's toolchain.
# shellcheck source=hack/env.sh
. "$(dirname "$0")/env.sh"
exec bash -euo pipefail "$@"
