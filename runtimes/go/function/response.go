package function

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"scission.io/runtime/internal/wasi"
)

// As in net/http: a response that ends within this many bytes gets a Content-Length.
const bufferBytes = 2048

var errEnded = errors.New("the response has ended")

type responseWriter struct {
	ctx    context.Context
	cancel context.CancelFunc
	reply  wasi.Reply
	isHead bool

	header http.Header
	status int
	// The headers as they were when the status was set, if the handler may have changed them since.
	sent     http.Header
	declared int64
	written  int64
	buffer   []byte
	body     *wasi.Writer
	hasEnded bool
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
	if w.status != 0 || status < 200 {
		return
	}
	w.status, w.sent, w.declared = status, w.header.Clone(), -1
	if w.sent == nil {
		w.sent = make(http.Header, 2)
	}
	if length := w.sent["Content-Length"]; len(length) > 0 {
		if declared, err := strconv.ParseInt(length[0], 10, 64); err == nil && declared >= 0 {
			w.declared = declared
		} else {
			delete(w.sent, "Content-Length")
		}
	}
}

func (w *responseWriter) allowsBody() bool {
	return w.status != http.StatusNoContent && w.status != http.StatusNotModified
}

func (w *responseWriter) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch {
	case w.hasEnded:
		return 0, errEnded
	case len(data) == 0:
		return 0, nil
	case !w.allowsBody():
		return 0, http.ErrBodyNotAllowed
	case w.declared >= 0 && w.written+int64(len(data)) > w.declared:
		return 0, http.ErrContentLength
	}
	w.written += int64(len(data))
	// Fill the buffer first, so that the content type is sniffed from enough of the body.
	taken := min(len(data), bufferBytes-len(w.buffer))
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
}

// FlushError is what http.ResponseController calls.
func (w *responseWriter) FlushError() error {
	w.WriteHeader(http.StatusOK)
	if w.body == nil && !w.hasEnded {
		w.start()
	}
	buffered := w.buffer
	w.buffer = w.buffer[:0]
	return w.send(buffered)
}

// EnableFullDuplex is what http.ResponseController calls; reading while writing always works.
func (w *responseWriter) EnableFullDuplex() error {
	return nil
}

func (w *responseWriter) start() {
	_, hasType := w.sent["Content-Type"]
	if !hasType && len(w.buffer) > 0 && len(w.sent["Content-Encoding"]) == 0 {
		w.sent["Content-Type"] = []string{http.DetectContentType(w.buffer)}
	}
	if !w.allowsBody() {
		delete(w.sent, "Content-Length")
	}
	if w.status == http.StatusNotModified {
		delete(w.sent, "Content-Type")
	}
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
		w.cancel()
	}
	return err
}

func (w *responseWriter) finish() {
	if w.status == 0 && errors.Is(w.ctx.Err(), context.DeadlineExceeded) {
		w.WriteHeader(http.StatusGatewayTimeout)
	}
	w.WriteHeader(http.StatusOK)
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

// fail gives the caller a 500, or, if the response has begun, cuts it short.
func (w *responseWriter) fail(cause string) {
	if w.body != nil {
		w.body.Abandon()
	} else if !w.hasEnded {
		w.reply.Fail(cause)
	}
	w.hasEnded = true
}
