package function

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"scission.io/runtime/internal/wasi"
)

// The host stops the instance at the deadline, so the context ends this much earlier to allow for cleanup.
const cleanupMargin = 100 * time.Millisecond

var requestTimeout = func() time.Duration {
	seconds, err := strconv.Atoi(os.Getenv("SCISSION_TIMEOUT_SECONDS"))
	if err != nil {
		// Other WASI hosts do not provide a timeout.
		return 1 << 62
	}
	return time.Duration(seconds)*time.Second - cleanupMargin
}()

// With --streaming, the timeout ends only a request whose response has not begun.
var isStreaming = os.Getenv("SCISSION_STREAMING") != ""

var hasReportedGoroutines bool

// An incoming request is a wasi.Request or a *wasi.Exchange.
type incoming interface {
	Head() (method, target, host string, header http.Header)
	Body(context.Context) wasi.Source
}

// requestContext has a deadline if the whole of the request must end within the timeout.
func requestContext(parent context.Context, isTimed bool) (context.Context, context.CancelFunc) {
	if isTimed && !isStreaming {
		return context.WithTimeout(parent, requestTimeout)
	}
	return context.WithCancel(parent)
}

// serve answers the request of an instance that takes one at a time.
func serve(request wasi.Request, reply wasi.Reply) {
	wasi.CatchUp()
	defer reportGoroutines(runtime.NumGoroutine(), wasi.Connections())
	ctx, cancel := requestContext(context.Background(), true)
	defer cancel()
	answer(&responseWriter{ctx: ctx, cancel: cancel, reply: reply, buffer: sharedBuffer[:0]}, request, handler)
}

func answer(writer *responseWriter, incoming incoming, handler http.Handler) {
	request := newRequest(writer.ctx, incoming)
	defer request.Body.Close()
	writer.isHead = request.Method == http.MethodHead
	defer func() {
		if panicked := recover(); panicked != nil {
			if panicked != http.ErrAbortHandler {
				fmt.Fprintf(os.Stderr, "panic: %v\n%s", panicked, debug.Stack())
			}
			writer.failByPanic(panicked)
		}
		if writer.watcher != nil {
			writer.watcher.Stop()
		}
		if request.MultipartForm != nil {
			_ = request.MultipartForm.RemoveAll()
		}
	}()

	if request.URL == nil {
		http.Error(writer, "400 Bad Request", http.StatusBadRequest)
	} else {
		handler.ServeHTTP(writer, request)
	}
	if writer.exchange == nil {
		// Goroutines are never preempted, and none runs between requests, so let the others and the collector run now.
		runtime.Gosched()
	}
	writer.finish()
}

// reportGoroutines tells the log, once, that work which outlasts a request may never be done. A connection that is
// kept for later requests brings goroutines that only wait, so a request that adds one is not reported.
func reportGoroutines(before, connectionsBefore int) {
	if hasReportedGoroutines || runtime.NumGoroutine() <= before || wasi.Connections() > connectionsBefore {
		return
	}
	// Some were only waiting for the request's context to end.
	if runtime.Gosched(); runtime.NumGoroutine() > before {
		hasReportedGoroutines = true
		fmt.Fprintln(os.Stderr, "a goroutine has outlasted its request; it is paused until this instance serves another, which it may never do")
	}
}

func newRequest(ctx context.Context, incoming incoming) *http.Request {
	method, target, host, header := incoming.Head()
	request := http.Request{
		Method: method, RequestURI: target, Host: host, Header: header, Body: http.NoBody,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	request.URL, _ = url.ParseRequestURI(target)
	// The router appends its client's address as the last entry.
	if addresses := header["X-Forwarded-For"]; len(addresses) > 0 {
		line := addresses[len(addresses)-1]
		request.RemoteAddr = net.JoinHostPort(strings.TrimSpace(line[strings.LastIndexByte(line, ',')+1:]), "0")
	}
	// The host hides Transfer-Encoding, so a body of unknown length cannot be ruled out.
	if length := header["Content-Length"]; len(length) > 0 {
		request.ContentLength, _ = strconv.ParseInt(length[0], 10, 64)
	} else if method != http.MethodGet && method != http.MethodHead {
		request.ContentLength = -1
	}
	if request.ContentLength != 0 {
		if body := incoming.Body(ctx); request.ContentLength < 0 && body.IsEmpty() {
			request.ContentLength = 0
		} else {
			request.Body = body
		}
	}
	return request.WithContext(ctx)
}
