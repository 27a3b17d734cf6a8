package wasi

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"
	_ "unsafe" // for go:linkname
)

// These are in _std/runtime. The scheduler calls poll when it is idle, and now and then when it is busy.
//
//go:linkname setPoller runtime.setPoller
func setPoller(poll func())

//go:linkname idleTime runtime.idleTime
func idleTime() int64

// A waiter holds a stream's pollable. That must be dropped before the stream, which another goroutine may close.
// Allocating can let another goroutine run, so the waiters form a list that needs no allocation.
type waiter struct {
	pollable       uint32
	isWaiting      bool
	previous, next *waiter
	woken          chan struct{}
	// keepsPollable is set for a pollable that serves many waits.
	keepsPollable bool
}

var (
	firstWaiter *waiter
	waiterCount int
	// The poller reuses these. They are in the same order, except that a timer may follow the pollables.
	pollables []uint32
	polled    []*waiter
)

// A Cancellable context also ends with the deprecated Request.Cancel, which its Done does not show.
type Cancellable struct {
	context.Context
	Cancel <-chan struct{}
}

func (c Cancellable) Err() error {
	select {
	case <-c.Cancel:
		return cmp.Or(c.Context.Err(), errors.New("net/http: request canceled"))
	default:
		return c.Context.Err()
	}
}

// wait parks the goroutine until the pollable is ready, the waiter is woken or the context ends. It drops the pollable.
func (w *waiter) wait(ctx context.Context, pollable uint32) error {
	w.begin(pollable)
	return w.park(ctx)
}

// waitUntil is like wait, with a deadline, unless that is zero.
func (w *waiter) waitUntil(deadline time.Time, pollable uint32) {
	w.begin(pollable)
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), w.wake).Stop()
	}
	_ = w.park(context.Background())
}

func (w *waiter) begin(pollable uint32) {
	w.pollable, w.isWaiting, w.previous, w.next = pollable, true, nil, firstWaiter
	if firstWaiter != nil {
		firstWaiter.previous = w
	}
	firstWaiter = w
	waiterCount++
	setPoller(pollAll)
}

func (w *waiter) park(ctx context.Context) error {
	defer w.wake()
	if w.woken == nil {
		w.woken = make(chan struct{}, 1)
	}
	cancellable, _ := ctx.(Cancellable)
	for w.isWaiting && ctx.Err() == nil {
		select {
		case <-w.woken:
		case <-ctx.Done():
		case <-cancellable.Cancel:
		}
	}
	return context.Cause(ctx)
}

// wake ends the wait, if there is one.
func (w *waiter) wake() {
	if !w.isWaiting {
		return
	}
	if !w.keepsPollable {
		dropPollable(w.pollable)
	}
	if w.previous == nil {
		firstWaiter = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next != nil {
		w.next.previous = w.previous
	}
	w.isWaiting, w.previous, w.next = false, nil, nil
	if waiterCount--; waiterCount == 0 {
		setPoller(nil)
	}
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// pollAll blocks for as long as the scheduler has nothing to do, and wakes the waiters that can continue.
func pollAll() {
	for room := 2*waiterCount + 1; cap(pollables) <= waiterCount; room = 2*waiterCount + 1 {
		pollables, polled = make([]uint32, 0, room), make([]*waiter, 0, room)
	}
	// Nothing below allocates, so no other goroutine can change the list or add a timer.
	pollables, polled = pollables[:0], polled[:0]
	for w := firstWaiter; w != nil; w = w.next {
		pollables, polled = append(pollables, w.pollable), append(polled, w)
	}
	if len(polled) == 0 {
		return
	}
	if limit := idleTime(); limit >= 0 {
		timer := subscribeDuration(uint64(limit))
		defer dropPollable(timer)
		pollables = append(pollables, timer)
	}
	borrow()
	poll(&pollables[0], uint32(len(pollables)), results)
	for _, index := range listOf[uint32](results[0], results[1]) {
		if int(index) < len(polled) {
			polled[index].wake()
		}
	}
	release()
	clear(polled)
}

// CatchUp lets goroutines see what happened between requests, such as a server closing a pooled connection.
func CatchUp() {
	if waiterCount > 0 {
		// The first turn runs the poller, and the second the goroutines that it woke.
		runtime.Gosched()
		runtime.Gosched()
	}
}

// HasRunnable reports whether another goroutine could run now.
func HasRunnable() bool {
	return idleTime() == 0
}

// HasTimers reports whether a timer may yet wake a goroutine.
func HasTimers() bool {
	return idleTime() >= 0
}

// HasWaiters reports whether a goroutine waits for I/O.
func HasWaiters() bool {
	return waiterCount > 0
}
