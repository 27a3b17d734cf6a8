package wasi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"time"
)

// ErrReaderGone is what a write gets once the other end has stopped reading.
var ErrReaderGone = errors.New("the other end has stopped reading")

// A Source is the body of an incoming request.
type Source interface {
	io.ReadCloser
	// IsEmpty reports, without waiting, whether the body is known to have nothing more.
	IsEmpty() bool
	// SetReadDeadline sets when a wait for more of the body ends. Zero is never.
	SetReadDeadline(time.Time)
}

// A Sink is the body of a response.
type Sink interface {
	io.Writer
	Finish()
}

// A Reader is the body of an incoming request or response, in wasi:http.
type Reader struct {
	deadline     time.Time
	ctx          context.Context
	body, stream uint32
	waiter       waiter
	// Once err is set, the handles have been dropped.
	err error
}

func newReader(ctx context.Context, body uint32) *Reader {
	incomingBodyStream(body, results)
	stream := results[1]
	return &Reader{ctx: ctx, body: body, stream: stream}
}

func (r *Reader) Read(buffer []byte) (int, error) {
	for r.err == nil && len(buffer) > 0 {
		switch count, state := readStream(r.stream, buffer); {
		case state != streamOpen:
			r.fail(state)
		case count > 0:
			return count, nil
		default:
			if err := r.wait(); err != nil {
				r.end(err)
			}
		}
	}
	return 0, r.err
}

func (r *Reader) wait() error {
	ctx := r.ctx
	if !r.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, r.deadline, os.ErrDeadlineExceeded)
		defer cancel()
	}
	// Allocating can let another goroutine close the reader.
	if r.err != nil {
		return nil
	}
	return r.waiter.wait(ctx, inputSubscribe(r.stream))
}

func (r *Reader) SetReadDeadline(deadline time.Time) {
	r.deadline = deadline
}

func (r *Reader) IsEmpty() bool {
	if _, state := readStream(r.stream, nil); state != streamOpen {
		r.fail(state)
	}
	return r.err == io.EOF
}

func (r *Reader) fail(state streamState) {
	if state == streamEnded {
		r.end(io.EOF)
	} else {
		r.end(io.ErrUnexpectedEOF)
	}
}

// Close drops the body, read or not.
func (r *Reader) Close() error {
	r.end(http.ErrBodyReadAfterClose)
	return nil
}

func (r *Reader) end(err error) {
	if r.err == nil {
		r.err = err
		r.waiter.wake()
		dropInput(r.stream)
		dropIncomingBody(r.body)
	}
}

// A Writer is the body of an outgoing request or response, in wasi:http. It must be finished or abandoned.
type Writer struct {
	ctx          context.Context
	body, stream uint32
	waiter       waiter
	hasEnded     bool
}

func newWriter(ctx context.Context, body uint32) *Writer {
	outgoingBodyWrite(body, results)
	stream := results[1]
	return &Writer{ctx: ctx, body: body, stream: stream}
}

// Write blocks until the reader has made room for the data.
func (w *Writer) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		if w.hasEnded {
			return written, ErrReaderGone
		}
		count, state := writeStream(w.stream, data[written:])
		if written += count; state != streamOpen {
			return written, ErrReaderGone
		}
		if count == 0 {
			if err := w.waiter.wait(w.ctx, outputSubscribe(w.stream)); err != nil {
				return written, err
			}
		}
	}
	return written, nil
}

// Finish ends the body. If it is shorter than its header says, the reader sees it cut short.
func (w *Writer) Finish() {
	if w.dropStream() {
		borrow()
		outgoingBodyFinish(w.body, 0, 0, results)
		release()
	}
}

// Abandon cuts the body short, unless it has been finished.
func (w *Writer) Abandon() {
	if w.dropStream() {
		dropOutgoingBody(w.body)
	}
}

func (w *Writer) dropStream() bool {
	if w.hasEnded {
		return false
	}
	w.hasEnded = true
	w.waiter.wake()
	dropOutput(w.stream)
	return true
}
