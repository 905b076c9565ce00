package cli

import "runtime"

// Most of what a server holds is mapped or native, so its Go heap is a few
// megabytes, and would be collected every few requests. The floor is never
// touched, and so never resident, but the collector counts it.
var heapFloor []byte

func init() {
	heapFloor = make([]byte, 32<<20)
	runtime.KeepAlive(heapFloor)
}
