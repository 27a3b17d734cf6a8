package function

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"scission.io/runtime/internal/wasi"
)

const (
	// As in net/http: a response that ends within this many bytes gets a Content-Length.
	bufferBytes = 2048
	// A response with its own Content-Length is held for longer, so that a wrong one can still give a 500.
	checkedBytes = 64 << 10
	// wasi:http has no event for a caller that leaves, so the host is asked this often.
	callerCheckPeriod = 100 * time.Millisecond
)

const onlyWebSockets = "a function can switch protocols only to answer a WebSocket's handshake; stream a response instead"

// Responses that are made one at a time share one buffer.
var sharedBuffer [checkedBytes]byte

var errEnded = errors.New("the response has ended")

// A reply is a wasi.Reply or a *wasi.Exchange.
type reply interface {
	Start(ctx context.Context, status int, header http.Header) (wasi.Sink, error)
	Fail(cause string)
}

type responseWriter struct {
	ctx    context.Context
	cancel context.CancelFunc
	reply  reply
	isHead bool
	// exchange is nil for a request that came through wasi:http.
	exchange *wasi.Exchange
	hijacked *hijacked

	header http.Header
	status int
	// The headers as they were when the status was set, if the handler may have changed them since.
	sent     http.Header
	declared int64
	written  int64
	buffer   []byte
	body     wasi.Sink
	hasEnded bool
	// watcher checks whether the caller has left. It is nil until something needs to know.
	watcher *time.Timer
	// Unless it is zero, nothing is sent after this time.
	deadline time.Time
}

func (w *responseWriter) Header() http.Header {
	if w.header == nil {
		w.header = http.Header{}
	}
	return w.header
}

func (w *responseWriter) WriteHeader(status int) {
	if status < 100 || status > 999 {
		panic(fmt.Sprintf("invalid WriteHeader code %v", status))
	}
	if w.status != 0 || w.hijacked != nil || status < 200 && status != http.StatusSwitchingProtocols {
		return
	}
	if status == http.StatusSwitchingProtocols && (w.exchange == nil || !w.exchange.IsWebSocket) {
		w.refuse(onlyWebSockets)
		return
	}
	w.status, w.sent, w.declared = status, w.header.Clone(), -1
	if w.sent == nil {
		w.sent = make(http.Header, 2)
	}
	if lengths := w.sent["Content-Length"]; len(lengths) > 0 {
		declared, err := strconv.ParseUint(lengths[0], 10, 63)
		if err != nil && lengths[0] != "" {
			fmt.Fprintf(os.Stderr, "http: invalid Content-Length of %q\n", lengths[0])
		}
		if err != nil || w.sent.Get("Transfer-Encoding") == "chunked" {
			delete(w.sent, "Content-Length")
		} else {
			w.declared, w.sent["Content-Length"] = int64(declared), lengths[:1]
		}
	}
}

func allowsBody(status int) bool {
	return status >= http.StatusOK && status != http.StatusNoContent && status != http.StatusNotModified
}

func (w *responseWriter) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch {
	case w.hijacked != nil:
		return 0, http.ErrHijacked
	case w.hasEnded:
		return 0, errEnded
	case len(data) == 0:
		return 0, nil
	case !allowsBody(w.status):
		return 0, http.ErrBodyNotAllowed
	case w.declared >= 0 && w.written+int64(len(data)) > w.declared:
		w.checkLength(w.written + int64(len(data)))
		return 0, http.ErrContentLength
	}
	w.written += int64(len(data))
	// Fill the buffer first, so that the content type is sniffed from enough of the body.
	room := bufferBytes
	if w.declared >= 0 && w.body == nil {
		room = checkedBytes
	}
	taken := min(len(data), room-len(w.buffer))
	if w.buffer = append(w.buffer, data[:taken]...); taken == len(data) {
		return taken, nil
	}
	if err := errors.Join(w.FlushError(), w.send(data[taken:])); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (w *responseWriter) Flush() {
	_ = w.FlushError()
	// Goroutines are never preempted, so a loop that only writes and flushes would never hear from CloseNotify.
	if w.watcher != nil || w.exchange != nil {
		runtime.Gosched()
	}
}

// FlushError is what http.ResponseController calls.
func (w *responseWriter) FlushError() error {
	w.WriteHeader(http.StatusOK)
	if w.isLate() {
		return os.ErrDeadlineExceeded
	}
	if w.body == nil && !w.hasEnded {
		w.start()
	}
	buffered := w.buffer
	w.buffer = w.buffer[:0]
	return w.send(buffered)
}

// isLate ends a response whose deadline has passed.
func (w *responseWriter) isLate() bool {
	if w.hasEnded || w.deadline.IsZero() || !time.Now().After(w.deadline) {
		return false
	}
	w.refuse("the response came after the server's WriteTimeout or write deadline")
	w.cancel()
	return true
}

// EnableFullDuplex is what http.ResponseController calls; reading while writing always works.
func (w *responseWriter) EnableFullDuplex() error {
	return nil
}

// CloseNotify is deprecated, but frameworks assert that it exists.
func (w *responseWriter) CloseNotify() <-chan bool {
	closed := make(chan bool, 1)
	context.AfterFunc(w.ctx, func() { closed <- true })
	w.watchCaller()
	return closed
}

// watchCaller has the request's context end soon after the caller leaves, even if nothing is written.
func (w *responseWriter) watchCaller() {
	if w.exchange != nil {
		w.exchange.OnGone(w.cancel)
	}
	if w.exchange != nil || w.watcher != nil {
		return
	}
	w.watcher = time.AfterFunc(callerCheckPeriod, func() {
		if w.hasEnded || wasi.HasCallerLeft(w.body) {
			w.cancel()
		} else {
			w.watcher.Reset(callerCheckPeriod)
		}
	})
}

func (w *responseWriter) completeHeader() {
	_, hasType := w.sent["Content-Type"]
	if !hasType && len(w.buffer) > 0 && w.sent.Get("Content-Encoding") == "" {
		w.sent["Content-Type"] = []string{http.DetectContentType(w.buffer)}
	}
	if !allowsBody(w.status) {
		delete(w.sent, "Content-Length")
	}
	if w.status == http.StatusNotModified {
		delete(w.sent, "Content-Type")
	}
}

func (w *responseWriter) start() {
	w.completeHeader()
	var err error
	if w.body, err = w.reply.Start(w.ctx, w.status, w.sent); err != nil {
		w.fail(err.Error())
	}
}

func (w *responseWriter) send(data []byte) error {
	if w.hasEnded {
		return errEnded
	}
	if w.isHead {
		return nil
	}
	_, err := w.body.Write(data)
	if err != nil {
		w.fail(err.Error())
		w.cancel()
	}
	return err
}

func (w *responseWriter) finish() {
	if w.hijacked != nil {
		return
	}
	if w.status == 0 && errors.Is(w.ctx.Err(), context.DeadlineExceeded) {
		delete(w.header, "Content-Length")
		w.WriteHeader(http.StatusGatewayTimeout)
	}
	w.WriteHeader(http.StatusOK)
	if w.checkLength(w.written); w.hasEnded {
		return
	}
	if w.hasTrailers() {
		fmt.Fprintln(os.Stderr, "the response's trailers were dropped, as a function cannot send any; send them as headers")
	}
	if w.body == nil && w.exchange != nil && !w.isHead && allowsBody(w.status) {
		w.sendWhole()
		return
	}
	if w.body == nil && w.declared < 0 && (w.written > 0 || !w.isHead) {
		w.sent["Content-Length"] = []string{strconv.FormatInt(w.written, 10)}
	}
	if err := w.FlushError(); err != nil {
		w.fail(err.Error())
		return
	}
	w.hasEnded = true
	w.body.Finish()
}

// sendWhole takes one call to the host, where a streamed response takes three.
func (w *responseWriter) sendWhole() {
	if w.isLate() {
		return
	}
	w.completeHeader()
	if err := w.exchange.Send(w.status, w.sent, w.buffer); err != nil {
		w.fail(err.Error())
	}
	w.hasEnded = true
}

func (w *responseWriter) hasTrailers() bool {
	for name := range w.header {
		if name == "Trailer" || strings.HasPrefix(name, http.TrailerPrefix) {
			return true
		}
	}
	return false
}

// checkLength ends a response whose Content-Length is wrong. Without a body, the header describes another response.
func (w *responseWriter) checkLength(actual int64) {
	if w.declared >= 0 && actual != w.declared && !w.isHead && allowsBody(w.status) {
		w.refuse(fmt.Sprintf("the response's Content-Length is %d, but the handler wrote %d bytes", w.declared, actual))
	}
}

// refuse fails the response, and logs the cause even if the response has begun.
func (w *responseWriter) refuse(cause string) {
	if w.body != nil && !w.hasEnded && w.exchange == nil {
		fmt.Fprintln(os.Stderr, cause)
	}
	w.fail(cause)
}

func (w *responseWriter) failByPanic(panicked any) {
	w.fail(fmt.Sprintf("the function panicked: %v", panicked))
}

// fail gives the caller a 500, or, if the response has begun, cuts it short.
func (w *responseWriter) fail(cause string) {
	if w.hijacked != nil {
		w.hijacked.fail(cause)
	} else if w.exchange != nil {
		w.exchange.Fail(cause)
	} else if body, hasBegun := w.body.(*wasi.Writer); hasBegun {
		body.Abandon()
	} else if !w.hasEnded {
		w.reply.Fail(cause)
	}
	w.hasEnded = true
}
