package index

import "github.com/linkfleet/linkfleet/internal/names"

// These are estimates from the sizes of what is loaded. None has been measured on a GPU.

const (
	// ExactOnGPU is the most vectors that a GPU scans for each query. More are searched by IVF.
	ExactOnGPU = 2_000_000
	// contextBytes covers the CUDA context and the libraries' kernels.
	contextBytes = 768 << 20
	// FAISS's scratch area and the largest batch of results; the activations of the largest batch of tokens.
	searchBytes, activationBytes = 576 << 20, 768 << 20
)

// GPUBytes is the GPU memory that a shard of so many entities and names needs.
func GPUBytes(entities, nameCount, dim int) int64 {
	need := func(vectors, dim int) int64 {
		const idBytes = 8
		if vectors > ExactOnGPU { // Lists grow unevenly.
			return int64(vectors) * int64(2*dim+idBytes) * 5 / 4
		}
		return int64(vectors) * int64(2*dim)
	}
	// An exact index is copied as it grows, so the larger of them counts twice.
	growth := max(need(min(entities, ExactOnGPU), dim), need(min(nameCount, ExactOnGPU), names.Dim))
	return need(entities, dim) + need(nameCount, names.Dim) + growth + contextBytes + searchBytes
}

// ShardGPUBytes is the GPU memory that one shard needs.
func (m *Manifest) ShardGPUBytes(shard int) int64 {
	return GPUBytes(m.Shards[shard].Entities, m.Shards[shard].Names, m.Dimension)
}

// EncoderGPUBytes is the GPU memory that the model of an index needs. Reading and embedding each load the layers.
func (files Files) EncoderGPUBytes() int64 {
	return 2*files.Under(EncoderFolder).Size() + contextBytes + activationBytes
}
