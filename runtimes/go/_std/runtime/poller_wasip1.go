// The scheduler's side of waiting for I/O. Go's own poller knows only preview 1's descriptors, so a goroutine stands in for
// it. That goroutine runs when no other can, and blocks in the host until a pollable is ready or the next timer is due.

package runtime

import "unsafe"

// While other goroutines keep the scheduler busy, I/O is still checked this often, in nanoseconds.
const busyPollPeriod = 1e6

var poller struct {
	// poll is nil while no goroutine waits for I/O.
	poll       func()
	hasStarted bool
	parked     guintptr
	lastRan    int64
	// isOverdue is set when the poller runs although the scheduler is not idle. It must not block then, because the
	// collector may have work left, which no run queue shows.
	isOverdue bool
}

// setPoller is called by scission.io/runtime/internal/wasi.
//
//go:linkname setPoller
func setPoller(poll func()) {
	poller.poll = poll
	if !poller.hasStarted {
		poller.hasStarted = true
		go runPoller()
	}
}

func runPoller() {
	for {
		gopark(notePollerParked, nil, waitReasonIOWait, traceBlockSystemGoroutine, 1)
		if poller.poll != nil {
			poller.poll()
		}
		poller.lastRan, poller.isOverdue = nanotime(), false
	}
}

func notePollerParked(gp *g, _ unsafe.Pointer) bool {
	poller.parked.set(gp)
	return true
}

// takePoller returns the poller's goroutine, which the caller must schedule, or nil if it has nothing to do.
func takePoller() *g {
	gp := poller.parked.ptr()
	if poller.poll == nil {
		return nil
	}
	poller.parked = 0
	return gp
}

func hasRunnable(pp *p) bool {
	return !runqempty(pp) || !sched.runq.empty()
}

// wakeOverduePoller keeps busy goroutines from starving those that wait for I/O.
func wakeOverduePoller(pp *p) {
	if poller.poll != nil && poller.parked != 0 && hasRunnable(pp) && nanotime()-poller.lastRan > busyPollPeriod {
		poller.isOverdue = true
		ready(takePoller(), 0, false)
	}
}

// idleTime returns how many nanoseconds the poller may block for, or -1 if there is no limit.
//
//go:linkname idleTime
func idleTime() int64 {
	pp := getg().m.p.ptr()
	if poller.isOverdue || hasRunnable(pp) {
		return 0
	}
	if next := pp.timers.wakeTime(); next != 0 {
		return max(next-nanotime(), 0)
	}
	return -1
}
