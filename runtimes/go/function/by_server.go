// Passing a request to the program's own http.Server, as a connection that carries only that request.

package function

import (
	"context"
	"net/http"
	"runtime/debug"
	"time"
)

// net/http reads this much more than MaxHeaderBytes before it refuses a request.
const headerSlack = 4096

func serveByServer(w http.ResponseWriter, request *http.Request) {
	writer := w.(*responseWriter)
	if writer.exchange == nil {
		// Timers that came due between requests fire first, so that the handler sees their work.
		yieldToOthers()
	}
	server, problem := currentServer()
	if problem != "" {
		writer.fail(problem)
		return
	}
	if server.MaxHeaderBytes > 0 && headerBytes(request) > server.MaxHeaderBytes+headerSlack {
		http.Error(w, "431 Request Header Fields Too Large", http.StatusRequestHeaderFieldsTooLarge)
		return
	}
	conn := newConnection(writer, request, server.listener.Addr())
	if server.ReadTimeout > 0 {
		conn.SetReadDeadline(time.Now().Add(server.ReadTimeout))
	}
	if server.WriteTimeout > 0 {
		conn.SetWriteDeadline(time.Now().Add(server.WriteTimeout))
	}
	ctx, handler, setState := server.accept(conn)
	conn.setState = setState
	defer func() {
		if writer.hijacked == nil {
			setState(http.StateClosed)
		}
	}()

	if writer.exchange != nil {
		ctx = writer.exchange.Attach(ctx)
	}
	var cancel context.CancelFunc
	deadline, hasDeadline := writer.ctx.Deadline()
	if hasDeadline {
		ctx, cancel = context.WithDeadline(ctx, deadline)
	} else {
		ctx, cancel = context.WithCancel(ctx)
	}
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
	handler.ServeHTTP(conn.forHandler(), request)
	// Both contexts have the same deadline, but their timers fire one after the other.
	if hasDeadline && !time.Now().Before(deadline) {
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
