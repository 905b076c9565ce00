package main

import (
	"cmp"
	"context"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const target = "x86_64-conda-linux-gnu"

// undeclared are the libraries that no program lists as needed: the loader, and
// those opened at run time.
var undeclared = []string{"ld-linux-x86-64.so.2", "libonnxruntime.so.1"}

// installSystem fills root with what the programs expect of a Linux system.
// Nothing comes from the build machine: glibc is the compiler's own, and the
// certificates are Mozilla's.
func installSystem(root, toolchain, cuda string, programs []string) error {
	libraries := librarySet{
		folders: []string{filepath.Join(cmp.Or(cuda, toolchain), "lib"), filepath.Join(toolchain, target, "sysroot", "lib64")},
		files:   map[string]string{},
	}
	opened := undeclared
	if cuda != "" {
		// cuDNN opens its own parts, and the run-time compiler its built-ins.
		for _, pattern := range []string{"libonnxruntime_providers_*.so", "libcudnn*.so.9", "libnvrtc*.so.12", "libnvrtc-builtins.so.12.?"} {
			paths, _ := filepath.Glob(filepath.Join(cuda, "lib", pattern)) // The patterns are well formed.
			for _, path := range paths {
				opened = append(opened, filepath.Base(path))
			}
		}
	}
	if err := libraries.add(opened); err != nil {
		return err
	}
	for _, program := range programs {
		if err := libraries.addNeededBy(program); err != nil {
			return err
		}
	}
	for name, file := range libraries.files {
		// This glibc's loader searches /lib64 by default.
		if err := installStripped(toolchain, file, filepath.Join(root, "lib64", name)); err != nil {
			return err
		}
	}

	var certificates []byte
	for authority := range bundle.Roots() {
		// A PEM file cannot express the limits that Mozilla puts on some roots.
		if authority.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Certificate})...)
		}
	}
	return errors.Join(
		writeFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"), certificates),
		writeFile(filepath.Join(root, "etc/passwd"), []byte("linkfleet:x:65532:65532::/tmp:/sbin/nologin\n")),
		writeFile(filepath.Join(root, "etc/group"), []byte("linkfleet:x:65532:\n")),
		writeFile(filepath.Join(root, "etc/nsswitch.conf"), []byte("hosts: files dns\n")),
		os.Mkdir(filepath.Join(root, "tmp"), 0o755))
}

// librarySet maps the names of shared libraries to their files, and is closed
// under their dependencies.
type librarySet struct {
	folders []string
	files   map[string]string
}

func (s librarySet) addNeededBy(path string) error {
	file, err := elf.Open(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer file.Close()
	names, err := file.ImportedLibraries()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return s.add(names)
}

func (s librarySet) add(names []string) error {
	for _, name := range names {
		if s.files[name] != "" || name == "libcuda.so.1" { // The driver is the node's.
			continue
		}
		path, err := s.find(name)
		if err != nil {
			return err
		}
		s.files[name] = path
		if err := s.addNeededBy(path); err != nil {
			return err
		}
	}
	return nil
}

func (s librarySet) find(name string) (string, error) {
	for _, folder := range s.folders {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is in none of %v; add its package to environment.yml", name, s.folders)
}

func installStripped(toolchain, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	strip := exec.CommandContext(context.Background(), filepath.Join(toolchain, "bin", target+"-strip"), "--strip-unneeded", "-o", to, from)
	if output, err := strip.CombinedOutput(); err != nil {
		return fmt.Errorf("strip %s: %w: %s", from, err, output)
	}
	return os.Chmod(to, 0o755)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
