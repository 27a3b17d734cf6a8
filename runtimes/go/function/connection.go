// Passing a request to the program's own http.Server, as a connection that carries only that request.

package function

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"runtime/debug"
	"time"

	"scission.io/runtime/internal/wasi"
)

// net/http reads this much more than MaxHeaderBytes before it refuses a request.
const headerSlack = 4096

func serveByServer(w http.ResponseWriter, request *http.Request) {
	// Timers that came due between requests fire first, so that the handler sees their work.
	yieldToOthers()
	server, writer := currentServer(), w.(*responseWriter)
	if server.MaxHeaderBytes > 0 && headerBytes(request) > server.MaxHeaderBytes+headerSlack {
		http.Error(w, "431 Request Header Fields Too Large", http.StatusRequestHeaderFieldsTooLarge)
		return
	}
	client, _ := netip.ParseAddrPort(request.RemoteAddr)
	body, _ := request.Body.(*wasi.Reader)
	conn := &connection{serverWriter{writer, body}, server.listener.Addr(), net.TCPAddrFromAddrPort(client)}
	if server.ReadTimeout > 0 {
		conn.SetReadDeadline(time.Now().Add(server.ReadTimeout))
	}
	if server.WriteTimeout > 0 {
		conn.SetWriteDeadline(time.Now().Add(server.WriteTimeout))
	}
	ctx, handler, end := server.accept(conn)
	defer end()

	deadline, _ := writer.ctx.Deadline()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	cancelWrites := writer.cancel
	writer.cancel = func() { cancel(); cancelWrites() }
	writer.watchCaller()
	// The caller's copy is changed, because the caller removes the files of a multipart form.
	*request = *request.WithContext(ctx)
	if server.ErrorLog != nil {
		defer func() {
			if panicked := recover(); panicked != nil {
				if panicked != http.ErrAbortHandler {
					server.ErrorLog.Printf("http: panic serving %v: %v\n%s", request.RemoteAddr, panicked, debug.Stack())
				}
				writer.failByPanic(panicked)
			}
		}()
	}
	handler.ServeHTTP(&conn.serverWriter, request)
	// Both contexts have the same deadline, but their timers fire one after the other.
	if !time.Now().Before(deadline) {
		<-writer.ctx.Done()
	}
	// The response is complete before the connection ends, which lets Shutdown return.
	writer.finish()
}

func headerBytes(request *http.Request) int {
	size := len(request.Method) + len(request.RequestURI)
	for name, values := range request.Header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return size
}

// A serverWriter adds the deadlines that http.ResponseController sets.
type serverWriter struct {
	*responseWriter
	// requestBody is nil if there is none.
	requestBody *wasi.Reader
}

func (w serverWriter) SetReadDeadline(deadline time.Time) error {
	if w.requestBody != nil {
		w.requestBody.Deadline = deadline
	}
	return nil
}

func (w serverWriter) SetWriteDeadline(deadline time.Time) error {
	w.deadline = deadline
	return nil
}

var errNoBytes = errors.New("a function's connection cannot be read or written; use the request and the ResponseWriter")

// A connection is what the server's ConnContext and ConnState see.
type connection struct {
	serverWriter
	local, remote net.Addr
}

func (c *connection) Read([]byte) (int, error)  { return 0, errNoBytes }
func (c *connection) Write([]byte) (int, error) { return 0, errNoBytes }
func (c *connection) LocalAddr() net.Addr       { return c.local }
func (c *connection) RemoteAddr() net.Addr      { return c.remote }

func (c *connection) SetDeadline(deadline time.Time) error {
	return errors.Join(c.SetReadDeadline(deadline), c.SetWriteDeadline(deadline))
}

func (c *connection) Close() error {
	c.refuse("the server closed the request's connection")
	c.cancel()
	return nil
}
