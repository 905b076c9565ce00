package main

import (
	"cmp"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"

	roots "golang.org/x/crypto/x509roots/fallback/bundle"

	"github.com/linkfleet/linkfleet/hack/bundle"
)

// installSystem fills root with what the programs expect of a Linux system, and
// returns its libraries. Nothing comes from the build machine: glibc is the
// compiler's own, and the certificates are Mozilla's.
func installSystem(root string, toolchain, cuda bundle.Toolchain, programs []string) (bundle.Libraries, error) {
	opened := []string{"ld-linux-x86-64.so.2"}
	if cuda != "" {
		// cuDNN opens its own parts, and the run-time compiler its built-ins.
		for _, pattern := range []string{"libonnxruntime_providers_*.so", "libcudnn*.so.9", "libnvrtc*.so.12", "libnvrtc-builtins.so.12.?"} {
			paths, _ := filepath.Glob(filepath.Join(cuda.Libraries(), pattern)) // The patterns are well formed.
			for _, path := range paths {
				opened = append(opened, filepath.Base(path))
			}
		}
	}
	libraries, err := bundle.FindLibraries([]string{cmp.Or(cuda, toolchain).Libraries(), toolchain.Glibc()}, programs, opened)
	if err != nil {
		return nil, err
	}
	// This glibc's loader searches /lib64 by default.
	if err := libraries.Install(toolchain, filepath.Join(root, "lib64")); err != nil {
		return nil, err
	}

	var certificates []byte
	for authority := range roots.Roots() {
		// A PEM file cannot express the limits that Mozilla puts on some roots.
		if authority.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Certificate})...)
		}
	}
	return libraries, errors.Join(
		bundle.WriteFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"), certificates),
		bundle.WriteFile(filepath.Join(root, "etc/passwd"), []byte("linkfleet:x:65532:65532::/tmp:/sbin/nologin\n")),
		bundle.WriteFile(filepath.Join(root, "etc/group"), []byte("linkfleet:x:65532:\n")),
		bundle.WriteFile(filepath.Join(root, "etc/nsswitch.conf"), []byte("hosts: files dns\n")),
		os.Mkdir(filepath.Join(root, "tmp"), 0o755))
}
