package bundle

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A component is something bundled that others wrote.
type component struct {
	title    string
	licences []string // files
}

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-_.][\w.-]*)?$`)

// WriteNotices fills a folder with the project's LICENSE and NOTICE, and with the
// licences of the libraries, from some conda environments, and of the programs' Go modules.
func WriteNotices(folder string, programs []string, libraries Libraries, environments ...Toolchain) error {
	components, err := goModules(programs)
	if err != nil {
		return err
	}
	for _, environment := range environments {
		packages, err := condaPackages(environment, libraries)
		if err != nil {
			return err
		}
		components = append(components, packages...)
	}
	var index, texts bytes.Buffer
	index.WriteString("Linkfleet is distributed with the software below. Each licence follows the list.\n\n")
	for _, c := range components {
		fmt.Fprintln(&index, c.title)
		fmt.Fprintf(&texts, "\n%s\n%s\n", strings.Repeat("=", 78), c.title)
		for _, path := range c.licences {
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(&texts, "\n--- %s/%s\n\n%s\n", filepath.Base(filepath.Dir(path)), filepath.Base(path), text)
		}
	}
	for _, name := range []string{"LICENSE", "NOTICE"} {
		text, err := os.ReadFile(name)
		if err := errors.Join(err, WriteFile(filepath.Join(folder, name), text)); err != nil {
			return err
		}
	}
	return WriteFile(filepath.Join(folder, "THIRD_PARTY_NOTICES"), append(index.Bytes(), texts.Bytes()...))
}

// goModules lists the modules that the linker recorded in the programs, and Go itself.
func goModules(programs []string) ([]component, error) {
	paths := map[string]bool{}
	for _, program := range programs {
		info, err := buildinfo.ReadFile(program)
		if err != nil {
			return nil, err
		}
		for _, module := range info.Deps {
			paths[module.Path] = true
		}
	}
	listing, err := goCommand(append([]string{"list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"}, slices.Sorted(maps.Keys(paths))...)...)
	root, rootErr := goCommand("env", "GOROOT")
	if err := errors.Join(err, rootErr); err != nil {
		return nil, err
	}
	var components []component
	for line := range strings.Lines("The Go standard library\t" + root + listing) {
		title, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", title, err)
		}
		c := component{title: title}
		for _, entry := range entries {
			if licenceFile.MatchString(entry.Name()) && !entry.IsDir() && filepath.Ext(entry.Name()) != ".go" {
				c.licences = append(c.licences, filepath.Join(dir, entry.Name()))
			}
		}
		if len(c.licences) == 0 {
			return nil, fmt.Errorf("%s has no licence file, so it cannot be distributed; use another module", title)
		}
		components = append(components, c)
	}
	return components, nil
}

func goCommand(args ...string) (string, error) {
	command := exec.CommandContext(context.Background(), "go", args...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	return string(output), err
}

// condaPackages lists the packages of an environment that some library belongs to.
func condaPackages(environment Toolchain, libraries Libraries) (components []component, err error) {
	root, err := find([]string{string(environment)}, ".")
	if err != nil {
		return nil, err
	}
	records, _ := filepath.Glob(filepath.Join(root, "conda-meta", "*.json")) // The pattern is well formed.
	bundled := slices.Collect(maps.Values(libraries))
	for _, path := range records {
		var record struct {
			Name, Version, License string
			Files                  []string
			Extracted              string `json:"extracted_package_dir"`
		}
		content, err := os.ReadFile(path)
		if err := errors.Join(err, json.Unmarshal(content, &record)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if !slices.ContainsFunc(record.Files, func(file string) bool { return slices.Contains(bundled, filepath.Join(root, file)) }) {
			continue
		}
		c := component{title: fmt.Sprintf("%s %s, from conda-forge: %s", record.Name, record.Version, record.License)}
		for _, file := range record.Files {
			if strings.Contains(file, "share/licenses/") {
				c.licences = append(c.licences, filepath.Join(root, file))
			}
		}
		// Most licences are not installed, and stay in the installer's cache.
		_ = filepath.WalkDir(filepath.Join(record.Extracted, "info", "licenses"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				c.licences = append(c.licences, path)
			}
			return err
		})
		if len(c.licences) == 0 {
			log.Printf("The text of %s's licence is missing. Before you distribute this, remove %s and build again.", record.Name, environment)
		}
		components = append(components, c)
	}
	return components, nil
}
