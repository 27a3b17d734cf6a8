package wasi

import (
	"context"
	"net/http"
	"runtime"
	"strings"
	"unsafe"
)

// The cases of WIT's method and error-code, by number.
var methods = [...]string{"GET", "HEAD", "POST", "PUT", "DELETE", "CONNECT", "OPTIONS", "TRACE", "PATCH"}

const (
	otherMethod   = uint32(len(methods))
	internalError = 38
)

// The component's exports call these functions.
var (
	// Specialize returns "" on success, or the reason why the entry point cannot be served.
	Specialize func(entryPoint string) string
	Handle     func(Request, Reply)
)

// A result<_, list<diagnostic>> of one diagnostic, which must outlive the call that returns it.
var (
	verdict    struct{ failed, diagnostics, count uint32 }
	diagnostic struct {
		severity      uint32
		message, file span
		line, column  uint32
	}
)

//go:wasmexport scission:runtime/loader@1.0.0#specialize
func specialize(address, length uint32) unsafe.Pointer {
	borrow()
	entryPoint := span{address, length}.String()
	release()
	if refusal := strings.ToValidUTF8(Specialize(entryPoint), "?"); refusal != "" {
		_, diagnostic.message = appendSpan(pinnedBuffer(len(refusal)), refusal)
		verdict.failed, verdict.diagnostics, verdict.count = 1, uint32(uintptr(unsafe.Pointer(&diagnostic))), 1
	}
	return unsafe.Pointer(&verdict)
}

//go:wasmexport wasi:http/incoming-handler@0.2.12#handle
func handle(request, reply uint32) {
	Handle(Request(request), Reply(reply))
	dropRequest(request)
}

// A Request is the handle of an incoming request.
type Request uint32

// Head returns all that comes before the body.
func (r Request) Head() (method, target, host string, header http.Header) {
	borrow()
	defer release()
	requestMethod(uint32(r), results)
	if kind := uint32(tag(results[0])); kind < otherMethod {
		method = methods[kind]
	} else {
		method = span{results[1], results[2]}.String()
	}
	requestPath(uint32(r), results)
	target = optionalString()
	requestAuthority(uint32(r), results)
	return method, target, optionalString(), takeHeader(requestHeaders(uint32(r)))
}

func optionalString() string {
	if tag(results[0]) == 0 {
		return ""
	}
	return span{results[1], results[2]}.String()
}

// Body may be called once. The reader must be closed before the request ends.
func (r Request) Body(ctx context.Context) Source {
	requestConsume(uint32(r), results)
	return newReader(ctx, results[1])
}

// A Reply is the handle of a response-outparam. It must not be used after a successful Start or a Fail.
type Reply uint32

// Start sends the status and the headers.
func (r Reply) Start(ctx context.Context, status int, header http.Header) (Sink, error) {
	fields, err := toFields(header, "")
	if err != nil {
		return nil, err
	}
	response := newResponse(fields)
	if status != http.StatusOK {
		responseSetStatus(response, uint32(status))
	}
	responseBody(response, results)
	writer := newWriter(ctx, results[1])
	outparamSet(uint32(r), 0, response, 0, 0, 0, 0, 0, 0)
	return writer, nil
}

// HasCallerLeft reports whether the caller has disconnected. The body is nil until the response has begun.
func HasCallerLeft(sink Sink) bool {
	body, _ := sink.(*Writer)
	if body == nil {
		return hasCallerLeft() != 0
	}
	if body.hasEnded {
		return false
	}
	_, state := writeStream(body.stream, nil)
	return state != streamOpen
}

// Fail sends the caller a 500, and logs the cause.
func (r Reply) Fail(cause string) {
	cause = strings.ToValidUTF8(cause, "?")
	buffer, message := appendSpan(pinnedBuffer(len(cause)), cause)
	outparamSet(uint32(r), 1, internalError, 1, uint64(message.address), message.length, 0, 0, 0)
	runtime.KeepAlive(buffer)
}
