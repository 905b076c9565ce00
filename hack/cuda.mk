# The CUDA variant: the same code with the build tag cuda, against other libraries.

CUDA_IMAGE ?= localhost/linkfleet:dev-cuda
CUDA := $(CURDIR)/.toolchain/cuda
CUDA_FLAGS = CGO_CPPFLAGS='-I$(CUDA)/include -I$(CUDA)/targets/x86_64-linux/include '"$$CGO_CPPFLAGS" \
	CGO_LDFLAGS='-L$(CUDA)/lib -Wl,-rpath,$(CUDA)/lib -Wl,-rpath-link,$(CUDA)/lib'

.PHONY: cuda-toolchain
cuda-toolchain: toolchain
	@CONDA_OVERRIDE_CUDA=12.9 hack/toolchain.sh cuda environment-cuda.yml

.PHONY: build-cuda
build-cuda: cuda-toolchain ## Build bin/cuda/linkfleet, which can use a GPU
	$(CUDA_FLAGS) go build -tags cuda -o bin/cuda/linkfleet ./cmd/linkfleet

.PHONY: image-cuda
image-cuda: build-cuda ## Write the image for GPUs to dist/linkfleet-cuda.tar: [CUDA_IMAGE=name:tag]
	go run ./hack/image -name '$(CUDA_IMAGE)' -cuda '$(CUDA)' -out dist/linkfleet-cuda.tar bin/cuda/linkfleet

.PHONY: check-cuda test-gpu
check-cuda: build-cuda ## Check that the CUDA variant links, runs on the CPU, and refuses --gpu without a card
	$(CUDA_FLAGS) go vet -tags cuda ./internal/cuda ./internal/faiss
	go test -vet=off -count=1 -run 'TestVariant' ./test/gpu

test-gpu: build-cuda ## Compare a GPU's links with the CPU's, and print the speed of each
	go test -vet=off -count=1 -v -timeout 30m ./test/gpu
