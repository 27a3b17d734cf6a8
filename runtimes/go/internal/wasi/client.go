package wasi

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"syscall"
)

// ErrDenied is returned for a request to a host that the function is not allowed to reach.
var ErrDenied = errors.New("the destination is not an allowed host")

var errInvalid = errors.New("the request is not valid HTTP")

// A Call is an outgoing request that awaits its response.
type Call struct {
	ctx    context.Context
	future uint32
	host   string
	// Body is nil unless Send was called with hasBody.
	Body *Writer
}

// Send starts a request. The context also covers both bodies. If host is empty, the Host header is the target's.
func Send(ctx context.Context, method string, target *url.URL, host string, header http.Header, hasBody bool) (*Call, error) {
	if host == target.Host {
		host = ""
	}
	fields, err := toFields(header, host)
	if err != nil {
		return nil, err
	}
	request, scheme := newRequest(fields), uint32(0)
	if target.Scheme == "https" {
		scheme = 1
	}
	valid := func(text string) string { return strings.ToValidUTF8(text, "\x00") }
	failures := outgoingSetMethod(request, otherMethod, valid(method)) + outgoingSetScheme(request, 1, scheme, "") +
		outgoingSetAuthority(request, 1, valid(target.Host)) + outgoingSetPath(request, 1, valid(target.RequestURI()))
	if failures > 0 {
		dropOutgoingRequest(request)
		return nil, errInvalid
	}
	call := &Call{ctx: ctx, host: target.Hostname()}
	if hasBody {
		outgoingBody(request, results)
		call.Body = newWriter(ctx, results[1])
	}
	announceExchange(exchangeOf(ctx))
	borrow()
	send(request, 0, 0, results)
	release()
	if tag(results[0]) != 0 {
		call.abandonBody()
		return nil, errInvalid
	}
	call.future = results[2]
	return call, nil
}

// Await waits for the response. It may be called only once.
func (c *Call) Await(ctx context.Context) (status int, header http.Header, body *Reader, err error) {
	defer dropFuture(c.future)
	if err := new(waiter).wait(ctx, futureSubscribe(c.future)); err != nil {
		c.abandonBody()
		return 0, nil, nil, err
	}
	borrow()
	futureGet(c.future, results)
	failed, response, reason := tag(results[4]) != 0, results[6], ""
	if failed && tag(response) == internalError && tag(results[8]) != 0 {
		reason = span{results[9], results[10]}.String()
	}
	release()
	if failed {
		c.abandonBody()
		return 0, nil, nil, c.explain(tag(response), reason)
	}
	defer dropIncomingResponse(response)
	status, header = int(incomingStatus(response)), takeHeader(incomingHeaders(response))
	incomingConsume(response, results)
	return status, header, newReader(c.ctx, results[1]), nil
}

func (c *Call) abandonBody() {
	if c.Body != nil {
		c.Body.Abandon()
	}
}

// explain converts a case number of WIT's error-code to a Go error.
func (c *Call) explain(code uint8, reason string) error {
	const dnsTimeout, dnsError, prohibited, refused, timeout, tlsProtocol, tlsCertificate, denied = 0, 1, 4, 6, 8, 12, 13, 15
	switch code {
	case dnsTimeout, dnsError:
		return &net.DNSError{Err: "no such host", Name: c.host, IsNotFound: true}
	case prohibited, denied:
		return ErrDenied
	case refused:
		return &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	case timeout:
		return &net.OpError{Op: "dial", Net: "tcp", Err: os.ErrDeadlineExceeded}
	case tlsProtocol, tlsCertificate:
		return tlsFailure(c.host)
	}
	return errors.New(cmp.Or(reason, "the connection ended with no valid response"))
}
