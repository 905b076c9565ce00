# Each target installs what it needs under .toolchain/; `make help` lists them.
SHELL := hack/shell.sh
.DEFAULT_GOAL := help

COMMANDS := $(patsubst cmd/%/main.go,bin/%,$(wildcard cmd/*/main.go))

# Tracked files, and new ones that git does not ignore.
FILES = git ls-files -z --cached --others --exclude-standard --deduplicate

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-20s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

.PHONY: demo
demo: bin/linkfleet ## Index the example knowledge base and link the example sentences
	bin/linkfleet index build --kb examples/kb --out .demo/index
	bin/linkfleet link --index .demo/index --format pretty examples/sentences.jsonl

.PHONY: build $(COMMANDS)
build: $(COMMANDS) ## Build the commands into bin/

# The native libraries are looked for beside the binary: in an image's lib/, then
# in the checkout's toolchain. dlopen of ONNX Runtime follows the same path.
bin/linkfleet: LINK_FLAGS = -r $$ORIGIN/../lib:$$ORIGIN/../.toolchain/env/lib
# go-nvml's symbols come from the driver, and must not be looked for until they are called.
bin/linkfleet-agent: LINK_FLAGS = -extldflags=-Wl,-z,lazy
$(COMMANDS): bin/%: toolchain
	go build -ldflags '$(LINK_FLAGS)' -o $@ ./cmd/$*

# go vet is part of lint; running it here too would analyse every dependency twice.
.PHONY: test
test: toolchain ## Run the tests that need no cluster and no GPU
	packages=$$(go list ./... | grep -v '/test/'); go test -vet=off -timeout 20m $$packages

.PHONY: lint
lint: toolchain lint-tools ## Run the Go, protobuf, shell and Python linters
	go vet ./...
	golangci-lint run
	buf format --diff --exit-code
	$(FILES) '*.sh' .ci/run | xargs -0 shellcheck --external-sources
	$(FILES) '*.py' | xargs -0r ruff check --no-cache
	$(FILES) '*.py' | xargs -0rn1 mypy --strict --ignore-missing-imports --allow-subclassing-any --allow-untyped-decorators --cache-dir .toolchain/mypy

.PHONY: generate generate-rpc
generate: generate-rpc generate-kubernetes ## Regenerate every generated file

generate-rpc: toolchain lint-tools ## Regenerate the Go code of api/rpc/*.proto
	buf generate

.PHONY: verify
verify: toolchain ## Check that go.mod is tidy and the generated files are current
	go mod tidy -diff
	@snapshot() { $(FILES) | xargs -0 sha256sum 2>/dev/null || true; }; before=$$(snapshot); \
	$(MAKE) --no-print-directory generate; \
	if ! diff <(echo "$$before") <(snapshot) >&2; then echo 'These generated files were out of date; commit them.' >&2; exit 1; fi

# BENCH_ROOT is short for both DATA and PEER.
DATA ?= $(addsuffix /data,$(BENCH_ROOT))
PEER ?= $(addsuffix /tools/peer.py,$(BENCH_ROOT))

.PHONY: bench
bench: bin/linkfleet ## Measure the performance targets: DATA=folder PEER=peer.py [ROWS=a,b] [INDEX=folder] [PYTHON=python] [ARGS=flags]
	go run ./bench -data '$(DATA)' -peer '$(PEER)' -index '$(INDEX)' -python '$(PYTHON)' -rows '$(ROWS)' $(ARGS)

.PHONY: toolchain lint-tools
toolchain: ## Install the compiler and the native libraries
	@hack/toolchain.sh env environment.yml

lint-tools:
	@hack/toolchain.sh lint hack/lint-environment.yml

include $(wildcard hack/*.mk)
