// What scission.io/runtime/function needs to know of the goroutine that runs func main.

package runtime

import _ "unsafe" // for go:linkname

var mainGoroutine guintptr

//go:linkname markMainGoroutine
func markMainGoroutine() {
	mainGoroutine.set(getg())
}

// mainPause returns the nanoseconds until a sleep or a timer wakes func main, or -1 if it waits for neither. A ticker does
// not count, because a loop that waits for one never ends.
//
//go:linkname mainPause
func mainPause() int64 {
	gp := mainGoroutine.ptr()
	if gp == nil || readgstatus(gp) != _Gwaiting {
		return -1
	}
	if gp.waitreason == waitReasonSleep {
		return max(gp.sleepWhen-nanotime(), 0)
	}
	for waiting := gp.waiting; waiting != nil; waiting = waiting.waitlink {
		if c := waiting.c.get(); c != nil && c.timer != nil && c.timer.period == 0 && c.timer.when != 0 {
			return max(c.timer.when-nanotime(), 0)
		}
	}
	return -1
}
