# shellcheck shell=bash
# Source this to use the checkout's toolchain outside make: `. hack/env.sh; go test ./router`.
_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
_env=$_root/.toolchain/env
export PATH=$_env/bin:$PATH:$_root/.toolchain/lint/bin # last, so that its Python hides no other
export GOTOOLCHAIN=local CGO_ENABLED=1
export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
export CGO_CFLAGS="-O2 -g -Wno-deprecated-declarations" # go-nvml binds the old calls too
export CGO_CPPFLAGS="-I$_env/include"
export CGO_LDFLAGS="-L$_env/lib -Wl,-rpath,$_env/lib -Wl,-rpath-link,$_env/lib"
export KUBEBUILDER_ASSETS=$_env/bin
unset GOROOT _root _env
