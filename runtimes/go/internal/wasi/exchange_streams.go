// The bytes of an exchange: its two bodies, or its WebSocket's connection. A goroutine that waits for either is woken by an
// event, so the poller does not see it.

package wasi

import (
	"context"
	"io"
	"net/http"
	"os"
	"runtime"
	"sync"
	"time"
)

// The host holds what is unsent, so it is given no more than this at once.
const writeBytes = 64 << 10

// The cases of WIT's write-state.
const (
	writeOpen = iota
	writeFull
	writeClosed
)

// A flow is one direction of an exchange.
type flow struct {
	// The mutex is held for a whole read or write.
	sync.Mutex
	deadline time.Time
	woken    chan struct{}
}

func newFlow() flow {
	return flow{woken: make(chan struct{}, 1)}
}

func (f *flow) wake() {
	select {
	case f.woken <- struct{}{}:
	default:
	}
}

func (f *flow) isLate() bool {
	return !f.deadline.IsZero() && time.Until(f.deadline) <= 0
}

// wait returns nil once it is worth trying again.
func (f *flow) wait(ctx context.Context) error {
	if f.isLate() {
		return os.ErrDeadlineExceeded
	}
	if !f.deadline.IsZero() {
		defer time.AfterFunc(time.Until(f.deadline), f.wake).Stop()
	}
	select {
	case <-f.woken:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// SetReadDeadline also applies to a read that is waiting.
func (e *Exchange) SetReadDeadline(deadline time.Time) {
	e.input.deadline = deadline
	e.input.wake()
}

// SetWriteDeadline also applies to a write that is waiting.
func (e *Exchange) SetWriteDeadline(deadline time.Time) {
	e.output.deadline = deadline
	e.output.wake()
}

// fetch adds to unread or sets inputEnd, without waiting. It returns false if the host has no news.
func (e *Exchange) fetch() bool {
	borrow()
	defer release()
	exchangeRead(e.id, results)
	switch {
	case tag(results[0]) == 0 && results[2] == 0:
		return false
	case tag(results[0]) == 0:
		e.unread = append(e.unread, view(results[1], results[2])...)
	case tag(results[1]) == 0:
		e.inputEnd = io.EOF
	default:
		e.inputEnd = io.ErrUnexpectedEOF
	}
	return true
}

func (e *Exchange) read(ctx context.Context, buffer []byte) (int, error) {
	for len(buffer) > 0 {
		switch {
		case len(e.unread) > 0:
			count := copy(buffer, e.unread)
			if e.unread = e.unread[count:]; len(e.unread) == 0 {
				e.unread = nil
			}
			return count, nil
		case e.inputEnd != nil:
			return 0, e.inputEnd
		case e.fetch():
			// Goroutines are never preempted, so a fast peer would otherwise hold up the other requests.
			runtime.Gosched()
		case e.isGone:
			e.inputEnd = io.ErrUnexpectedEOF
		default:
			if err := e.input.wait(ctx); err != nil {
				return 0, err
			}
		}
	}
	return 0, nil
}

// write blocks until the host has taken the data.
func (e *Exchange) write(ctx context.Context, data []byte) (written int, err error) {
	e.output.Lock()
	defer e.output.Unlock()
	for written < len(data) && err == nil {
		switch {
		case e.hasEnded:
			err = ErrReaderGone
		case e.output.isLate():
			err = os.ErrDeadlineExceeded
		case e.isFull:
			err = e.output.wait(ctx)
		default:
			count := min(len(data)-written, writeBytes)
			state := exchangeWrite(e.id, &data[written], uint32(count))
			if e.isFull = state == writeFull; state == writeClosed {
				e.end()
			} else {
				written += count
			}
		}
		runtime.Gosched()
	}
	return written, err
}

// Body returns the request's body.
func (e *Exchange) Body(ctx context.Context) Source {
	return &exchangeSource{Exchange: e, ctx: ctx}
}

type exchangeSource struct {
	*Exchange
	ctx context.Context
}

func (s *exchangeSource) Read(buffer []byte) (int, error) {
	s.input.Lock()
	defer s.input.Unlock()
	return s.read(s.ctx, buffer)
}

func (s *exchangeSource) IsEmpty() bool {
	if s.inputEnd == nil {
		s.fetch()
	}
	return len(s.unread) == 0 && s.inputEnd == io.EOF
}

func (s *exchangeSource) Close() error {
	if s.inputEnd == nil || len(s.unread) > 0 {
		s.unread, s.inputEnd = nil, http.ErrBodyReadAfterClose
		s.input.wake()
	}
	return nil
}

type exchangeSink struct {
	*Exchange
	ctx context.Context
}

func (s exchangeSink) Write(data []byte) (int, error) {
	return s.write(s.ctx, data)
}
