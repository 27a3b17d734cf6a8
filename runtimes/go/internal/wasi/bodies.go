package wasi

import (
	"context"
	"errors"
	"io"
	"net/http"
)

const readBytes = 64 << 10

// ErrReaderGone is what a write gets once the other end has stopped reading.
var ErrReaderGone = errors.New("the other end has stopped reading")

// hasEnded releases a stream-error's handle, and reports whether the error is just the end of the stream.
func hasEnded(kind, handle uint32) bool {
	if tag(kind) == 0 {
		dropError(handle)
	}
	return tag(kind) != 0
}

// A Reader is the body of an incoming request or response.
type Reader struct {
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
		borrow()
		inputRead(r.stream, uint64(min(len(buffer), readBytes)), results)
		failed, first, second := tag(results[0]) != 0, results[1], results[2]
		if !failed {
			copy(buffer, view(first, second))
		}
		release()
		switch {
		case failed:
			r.fail(first, second)
		case second > 0:
			return int(second), nil
		default:
			if err := r.waiter.wait(r.ctx, inputSubscribe(r.stream)); err != nil {
				r.end(err)
			}
		}
	}
	return 0, r.err
}

// IsEmpty reports, without waiting, whether the body is known to have nothing more.
func (r *Reader) IsEmpty() bool {
	borrow()
	inputRead(r.stream, 0, results)
	release()
	if tag(results[0]) != 0 {
		r.fail(results[1], results[2])
	}
	return r.err == io.EOF
}

func (r *Reader) fail(kind, handle uint32) {
	if hasEnded(kind, handle) {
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
		r.waiter.cancel()
		dropInput(r.stream)
		dropIncomingBody(r.body)
	}
}

// A Writer is the body of an outgoing request or response. It must be finished or abandoned.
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
		if outputCheckWrite(w.stream, results); tag(results[0]) != 0 {
			hasEnded(results[2], results[3])
			return written, ErrReaderGone
		}
		room := int(min(uint64(results[3])<<32|uint64(results[2]), uint64(len(data)-written)))
		if room == 0 {
			if err := w.waiter.wait(w.ctx, outputSubscribe(w.stream)); err != nil {
				return written, err
			}
			continue
		}
		if outputWrite(w.stream, &data[written], uint32(room), results); tag(results[0]) != 0 {
			hasEnded(results[1], results[2])
			return written, ErrReaderGone
		}
		written += room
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
	w.waiter.cancel()
	dropOutput(w.stream)
	return true
}
