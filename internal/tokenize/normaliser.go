package tokenize

// #cgo CXXFLAGS: -std=c++20
// #cgo LDFLAGS: -lsentencepiece
// #include "normaliser_shim.h"
import "C"

import (
	"errors"
	"unsafe"
)

// normaliser applies a SentencePiece model's rules, which are NFKC with some
// additions, and puts wordMark before each word in place of any space.
type normaliser struct{ library *C.lf_normaliser }

func newNormaliser(model []byte) (*normaliser, error) {
	library := C.lf_normaliser_new(chars(model), C.size_t(len(model)))
	if library == nil {
		return nil, errors.New("the SentencePiece library refuses it")
	}
	return &normaliser{library}, nil
}

func (n *normaliser) close() {
	C.lf_normaliser_free(n.library)
	n.library = nil
}

// apply also returns the offset in text of each normalised byte, and of the end.
func (n *normaliser) apply(text string) (normalised []byte, origins []C.size_t) {
	// Only text that expands far more than by its word marks takes a second try.
	for size := 2*len(text) + len(wordMark); ; {
		normalised, origins = make([]byte, size+1), make([]C.size_t, size+1)
		size = int(C.lf_normalise(n.library, (*C.char)(unsafe.Pointer(unsafe.StringData(text))), C.size_t(len(text)),
			chars(normalised), &origins[0], C.size_t(len(origins))))
		if size < len(origins) {
			return normalised[:size], origins[:size+1]
		}
	}
}

func chars(data []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(data))) }
