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

func serve(incoming wasi.Request, reply wasi.Reply) {
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	request := newRequest(ctx, incoming)
	defer request.Body.Close()
	writer := &responseWriter{ctx: ctx, cancel: cancel, reply: reply, isHead: request.Method == http.MethodHead}
	defer func() {
		if panicked := recover(); panicked != nil {
			if panicked != http.ErrAbortHandler {
				fmt.Fprintf(os.Stderr, "panic: %v\n%s", panicked, debug.Stack())
			}
			writer.fail(fmt.Sprintf("the function panicked: %v", panicked))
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
	// Goroutines are never preempted, and none runs between requests, so let the others and the collector run now.
	runtime.Gosched()
	writer.finish()
}

func newRequest(ctx context.Context, incoming wasi.Request) *http.Request {
	method, target, host, header := incoming.Head()
	request := http.Request{
		Method: method, RequestURI: target, Host: host, Header: header, Body: http.NoBody,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	request.URL, _ = url.ParseRequestURI(target)
	// The router appends its client's address as the last entry.
	if addresses := header["X-Forwarded-For"]; len(addresses) > 0 {
		request.RemoteAddr = net.JoinHostPort(addresses[len(addresses)-1], "0")
	}
	// The host hides Transfer-Encoding, so a body of unknown length cannot be ruled out.
	if length := header["Content-Length"]; len(length) > 0 {
		request.ContentLength, _ = strconv.ParseInt(length[0], 10, 64)
	} else if method != http.MethodGet && method != http.MethodHead {
		request.ContentLength = -1
	}
	if request.ContentLength != 0 {
		request.Body = incoming.Body(ctx)
	}
	return request.WithContext(ctx)
}
