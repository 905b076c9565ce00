// Package bundle gathers what Linkfleet's programs need beside them, for the
// image and for the relocatable package: shared libraries and licence notices.
package bundle

import (
	"context"
	"debug/elf"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const target = "x86_64-conda-linux-gnu"

// Toolchain is the path of the conda environment that the programs were built with.
type Toolchain string

// Libraries is the folder of the packages' shared libraries.
func (t Toolchain) Libraries() string { return filepath.Join(string(t), "lib") }

// Glibc is the folder of the C library that the compiler links against.
func (t Toolchain) Glibc() string { return filepath.Join(string(t), target, "sysroot", "lib64") }

// Run runs one of the toolchain's programs.
func (t Toolchain) Run(program string, args ...string) error {
	if output, err := exec.CommandContext(context.Background(), filepath.Join(string(t), "bin", program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %v: %w: %s", program, args, err, output)
	}
	return nil
}

// InstallStripped copies a program or a library without its debugging symbols.
func (t Toolchain) InstallStripped(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := t.Run(target+"-strip", "--strip-unneeded", "-o", to, from); err != nil {
		return err
	}
	return os.Chmod(to, 0o755)
}

// Libraries maps the names of shared libraries to their files.
type Libraries map[string]string

// FindLibraries returns what some programs need, directly or not, from the first folder that has each.
// No program lists the libraries that are opened at run time: ONNX Runtime, and any others in opened.
func FindLibraries(folders, programs, opened []string) (Libraries, error) {
	found := Libraries{}
	wanted := append([]string{"libonnxruntime.so.1"}, opened...)
	for unread := slices.Clone(programs); len(unread) > 0; unread, wanted = unread[1:], nil {
		needed, err := neededBy(unread[0])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", unread[0], err)
		}
		for _, name := range append(wanted, needed...) {
			if found[name] != "" || name == "libcuda.so.1" { // The driver is the machine's.
				continue
			}
			if found[name], err = find(folders, name); err != nil {
				return nil, err
			}
			unread = append(unread, found[name])
		}
	}
	return found, nil
}

func neededBy(path string) ([]string, error) {
	file, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ImportedLibraries()
}

func find(folders []string, name string) (string, error) {
	for _, folder := range folders {
		if path, err := filepath.EvalSymlinks(filepath.Join(folder, name)); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is in none of %v; add its package to environment.yml", name, folders)
}

// Install copies the libraries into a folder. Further names of one file, as
// BLAS and LAPACK are of OpenBLAS, are links, so that it is loaded only once.
func (l Libraries) Install(toolchain Toolchain, folder string) (err error) {
	installed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if first := installed[l[name]]; first != "" {
			err = os.Symlink(first, filepath.Join(folder, name))
		} else {
			installed[l[name]], err = name, toolchain.InstallStripped(l[name], filepath.Join(folder, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteFile writes a file and makes its folder.
func WriteFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
