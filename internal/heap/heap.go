// Package heap tunes the garbage collector and the goroutine stacks of a busy service.
package heap

// The collector paces itself by the live heap, which in a service is a few megabytes, so under load it would run
// almost without pause. The ballast counts as live, but nothing touches it, so it is never resident.
var ballast []byte

// SetFloor lets some tens of megabytes of garbage gather before the collector runs.
func SetFloor() {
	if ballast == nil {
		ballast = make([]byte, 24<<20)
	}
}
