package shard

import "github.com/linkfleet/linkfleet/internal/faiss"

// SearchAsOnGPU loads and batches as a shard on a GPU does, but into exact indexes on the CPU.
func (s *Shard) SearchAsOnGPU() error {
	s.entities.Close()
	s.names.Close()
	return s.loadOntoGPU(func(dim, _, _ int) (*faiss.Index, error) { return faiss.New(dim, "SQfp16") })
}
