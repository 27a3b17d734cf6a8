// A request's connection, as a server's hooks and a handler that hijacks it see it.

package function

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"scission.io/runtime/internal/wasi"
)

var noDeadline time.Time

// A serverWriter adds the deadlines that http.ResponseController sets.
type serverWriter struct {
	*responseWriter
	// requestBody is nil if there is none.
	requestBody wasi.Source
}

func (w serverWriter) SetReadDeadline(deadline time.Time) error {
	if w.exchange != nil {
		w.exchange.SetReadDeadline(deadline)
	} else if w.requestBody != nil {
		w.requestBody.SetReadDeadline(deadline)
	}
	return nil
}

func (w serverWriter) SetWriteDeadline(deadline time.Time) error {
	if w.deadline = deadline; w.exchange != nil {
		w.exchange.SetWriteDeadline(deadline)
	}
	return nil
}

var errNoBytes = errors.New("a function's connection cannot be read or written unless it is hijacked; use the request and the ResponseWriter")

// A connection carries only one request.
type connection struct {
	serverWriter
	local, remote net.Addr
	setState      func(http.ConnState)
}

func newConnection(writer *responseWriter, request *http.Request, local net.Addr) *connection {
	client, _ := netip.ParseAddrPort(request.RemoteAddr)
	body, _ := request.Body.(wasi.Source)
	return &connection{serverWriter{writer, body}, local, net.TCPAddrFromAddrPort(client), func(http.ConnState) {}}
}

// forHandler returns a writer that has Hijack only if that can work, since handlers test for the method.
func (c *connection) forHandler() http.ResponseWriter {
	if c.exchange == nil {
		return &c.serverWriter
	}
	return &hijackableWriter{c.serverWriter, c}
}

func (c *connection) LocalAddr() net.Addr  { return c.local }
func (c *connection) RemoteAddr() net.Addr { return c.remote }

func (c *connection) Read(buffer []byte) (int, error) {
	if c.hijacked == nil {
		return 0, errNoBytes
	}
	count, err := c.hijacked.Read(buffer)
	return count, c.explain("read", err)
}

func (c *connection) Write(data []byte) (int, error) {
	if c.hijacked == nil {
		return 0, errNoBytes
	}
	count, err := c.hijacked.Write(data)
	return count, c.explain("write", err)
}

func (c *connection) SetDeadline(deadline time.Time) error {
	return errors.Join(c.SetReadDeadline(deadline), c.SetWriteDeadline(deadline))
}

func (c *connection) Close() error {
	if c.hijacked != nil {
		return c.explain("close", c.hijacked.Close())
	}
	c.refuse("the server closed the request's connection")
	c.cancel()
	return nil
}

// explain gives an error the form that it has from a net.TCPConn.
func (c *connection) explain(operation string, err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	if c.hijacked.isClosed {
		err = net.ErrClosed
	}
	return &net.OpError{Op: operation, Net: "tcp", Source: c.local, Addr: c.remote, Err: err}
}
