package heap

// GrowStack gives a new goroutine, in one step, the stack that a call through gRPC and JSON needs. Left alone, the
// stack would be doubled and copied several times, each time with more frames to adjust.
//
//go:noinline
func GrowStack() {
	var frame [12 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
