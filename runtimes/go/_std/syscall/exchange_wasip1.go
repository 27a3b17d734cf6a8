package syscall

import _ "unsafe" // for go:linkname

//go:linkname announceCurrentExchange runtime.announceCurrentExchange
func announceCurrentExchange()

// attributeOutput has the host log a write to a standard stream under the goroutine's request.
func attributeOutput(fd int) {
	if fd == Stdout || fd == Stderr {
		announceCurrentExchange()
	}
}
