# The relocatable package, and the checks of what users install and read.

PREFIX ?= $(HOME)/.local
PACKAGE := linkfleet-linux-amd64

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
$(COMMANDS): LINK_FLAGS += -X github.com/linkfleet/linkfleet/internal/version.described=$(VERSION)

.PHONY: dist/$(PACKAGE)
dist/$(PACKAGE): bin/linkfleet bin/kubectl-linkfleet
	rm -rf $@
	umask 022; go run ./hack/dist -out $@ $^

.PHONY: dist
dist: dist/$(PACKAGE) ## Write a package that runs wherever it is unpacked to dist/linkfleet-linux-amd64.tar.gz
	tar --create --gzip --file dist/$(PACKAGE).tar.gz --directory dist --sort=name --owner=0 --group=0 --numeric-owner $(PACKAGE)

# The shell leaves a tilde alone in `make install PREFIX=~/tools` unless it is bash.
INSTALLED = $(DESTDIR)$(if $(filter ~%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))

.PHONY: install uninstall
install: dist/$(PACKAGE) ## Install linkfleet and the kubectl plugin: [PREFIX=~/.local] [DESTDIR=folder]
	umask 022; mkdir -p '$(INSTALLED)'
	tar --create --directory $< bin lib share | tar --extract --directory '$(INSTALLED)' --no-same-owner --no-overwrite-dir --keep-directory-symlink
	@echo 'Installed $(INSTALLED)/bin/linkfleet. It no longer needs this checkout.'

uninstall: ## Remove what install put under PREFIX
	cd '$(INSTALLED)'; rm -rf bin/{linkfleet,kubectl-linkfleet,kubectl_complete-linkfleet} {lib,share,share/doc}/linkfleet \
		share/{bash-completion/completions/linkfleet,fish/vendor_completions.d/linkfleet.fish,zsh/site-functions/_linkfleet}

.PHONY: test-install test-docs vulncheck
test-install: dist ## Check that the package works elsewhere; with CLONE=1, also an install from a fresh clone
	LINKFLEET_TEST_CLONE='$(CLONE)' go test -vet=off -count=1 -timeout 60m ./test/install

test-docs: bin/linkfleet bin/kubectl-linkfleet ## Run the commands of the README and the manual
	go test -vet=off -count=1 -timeout 20m ./test/docs

vulncheck: toolchain ## Look for known vulnerabilities in the Go code that is called; needs vuln.go.dev
	$$(go -C hack/tools tool -n govulncheck) ./...
