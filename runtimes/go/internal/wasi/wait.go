package wasi

import (
	"context"
	"runtime"
	"slices"
	"time"
)

// Go's scheduler does not know about these pollables, so a wait wakes this often to let timers and other goroutines
// run.
const waitSlice = time.Millisecond

// awaited holds every goroutine's pollable, so that one goroutine's poll also wakes when another can continue.
var awaited []uint32

// A waiter holds a stream's pollable. That must be dropped before the stream, which another goroutine may close.
type waiter struct {
	pollable  uint32
	isWaiting bool
}

// wait lets other goroutines run until the pollable is ready or cancelled, and drops it.
func (w *waiter) wait(ctx context.Context, pollable uint32) error {
	w.pollable, w.isWaiting = pollable, true
	awaited = append(awaited, pollable)
	defer w.cancel()
	for {
		runtime.Gosched()
		if err := context.Cause(ctx); err != nil || !w.isWaiting || pollableReady(pollable) != 0 {
			return err
		}
		timer := subscribeDuration(uint64(waitSlice))
		all := append(awaited, timer)
		borrow()
		poll(&all[0], uint32(len(all)), results)
		release()
		dropPollable(timer)
	}
}

func (w *waiter) cancel() {
	if w.isWaiting {
		w.isWaiting = false
		awaited = slices.DeleteFunc(awaited, func(other uint32) bool { return other == w.pollable })
		dropPollable(w.pollable)
	}
}
