// Hijacked connections. The router holds the real one, so the response that the program writes is parsed and passed on.

package function

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"scission.io/runtime/internal/wasi"
)

var errNotWebSocket = errors.New("a function can read a hijacked connection only if it is a WebSocket; use the request's Body")

// A hijackableWriter is what a handler gets in an instance that serves exchanges.
type hijackableWriter struct {
	serverWriter
	conn *connection
}

func (w hijackableWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	switch {
	case w.hijacked != nil:
		return nil, nil, http.ErrHijacked
	case w.status == http.StatusSwitchingProtocols:
		if err := w.FlushError(); err != nil {
			return nil, nil, err
		}
	case w.status != 0 || w.hasEnded:
		return nil, nil, errors.New("a function cannot hijack a connection after its response has begun")
	}
	w.hijacked = &hijacked{socket: wasi.WebSocket{Exchange: w.exchange}, isHead: w.isHead, isUpgraded: w.status != 0}
	w.hasEnded = true
	activeRequests--
	_ = w.conn.SetDeadline(noDeadline)
	w.conn.setState(http.StateHijacked)
	return w.conn, bufio.NewReadWriter(bufio.NewReader(w.conn), bufio.NewWriter(w.conn)), nil
}

// A hijacked connection takes a response's head, and then either a WebSocket's bytes or that response's body.
type hijacked struct {
	socket wasi.WebSocket
	isHead bool
	// head is what has been written so far of the response's head.
	head       []byte
	isUpgraded bool
	// body is set for any response but 101.
	body *io.PipeWriter

	isClosed, hasFailed, isRelaying, hasHandlerReturned bool
}

func (h *hijacked) Read(buffer []byte) (int, error) {
	switch {
	case h.isClosed:
		return 0, net.ErrClosed
	case !h.socket.IsWebSocket:
		return 0, errNotWebSocket
	}
	return h.socket.Read(buffer)
}

func (h *hijacked) Write(data []byte) (int, error) {
	switch {
	case h.isClosed:
		return 0, net.ErrClosed
	case h.isUpgraded:
		return h.socket.Write(data)
	case h.body != nil:
		return h.body.Write(data)
	}
	earlier := len(h.head)
	h.head = append(h.head, data...)
	length := headLength(h.head, earlier)
	if length < 0 && len(h.head) <= http.DefaultMaxHeaderBytes {
		return len(data), nil
	}
	err := errors.New("its head does not end")
	if length >= 0 {
		err = h.respond(h.head[:length])
	}
	if h.head = nil; err != nil {
		h.fail(fmt.Sprintf("the response on a hijacked connection is invalid: %v", err))
		return 0, err
	}
	if length-earlier == len(data) {
		return len(data), nil
	}
	count, err := h.Write(data[length-earlier:])
	return length - earlier + count, err
}

// headLength returns the position after the first empty line, or -1. The first bytes have already been searched.
func headLength(text []byte, searched int) int {
	for index := searched; index < len(text); index++ {
		if start := text[:index+1]; bytes.HasSuffix(start, []byte("\n\r\n")) || bytes.HasSuffix(start, []byte("\n\n")) {
			return len(start)
		}
	}
	return -1
}

func (h *hijacked) respond(head []byte) error {
	request := &http.Request{}
	if h.isHead {
		request.Method = http.MethodHead
	}
	reader, writer := io.Pipe()
	response, err := http.ReadResponse(bufio.NewReader(io.MultiReader(bytes.NewReader(head), reader)), request)
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusSwitchingProtocols && !h.socket.IsWebSocket:
		return errors.New(onlyWebSockets)
	case response.StatusCode == http.StatusSwitchingProtocols:
		delete(response.Header, "Content-Length")
	case response.StatusCode < http.StatusOK:
		return nil
	}
	sink, err := h.socket.Start(context.Background(), response.StatusCode, response.Header)
	if err != nil {
		return err
	}
	if h.isUpgraded = response.StatusCode == http.StatusSwitchingProtocols; !h.isUpgraded {
		h.body, h.isRelaying = writer, true
		go h.relay(sink, response.Body, reader)
	}
	return nil
}

// relay sends a body, whatever its framing. The pipe brings its raw bytes.
func (h *hijacked) relay(to wasi.Sink, body io.Reader, pipe *io.PipeReader) {
	if _, err := io.Copy(to, body); err != nil {
		h.socket.Fail(fmt.Sprintf("the response on a hijacked connection is incomplete: %v", err))
	}
	to.Finish()
	pipe.Close()
	h.isRelaying = false
	h.releaseIfDone()
}

func (h *hijacked) fail(cause string) {
	h.socket.Fail(cause)
	h.hasFailed = true
	h.endBody()
	h.releaseIfDone()
}

func (h *hijacked) endBody() {
	if h.body != nil {
		h.body.Close()
	}
}

func (h *hijacked) Close() error {
	if h.isClosed {
		return net.ErrClosed
	}
	if h.isClosed = true; h.isUpgraded {
		h.socket.Close()
	} else if h.body == nil {
		h.socket.Fail("the handler closed a hijacked connection without a response")
	}
	h.endBody()
	h.releaseIfDone()
	return nil
}

// outliveHandler keeps the exchange until the program closes the connection, or the peer has gone.
func (h *hijacked) outliveHandler() {
	h.hasHandlerReturned = true
	h.socket.OnGone(func() {
		h.endBody()
		h.socket.Release()
	})
	h.releaseIfDone()
}

func (h *hijacked) releaseIfDone() {
	if h.hasHandlerReturned && !h.isRelaying && (h.isClosed || h.hasFailed || h.body != nil) {
		h.socket.Release()
	}
}
