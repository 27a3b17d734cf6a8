package http

import (
	"context"
	"net"
	"time"
	_ "unsafe" // for go:linkname
)

// hostRoundTrip is in scission.io/runtime/function. It returns ErrSkipAltProtocol if the transport is to make its own
// connection.
//
//go:linkname hostRoundTrip
func hostRoundTrip(t *Transport, request *Request) (*Response, error)

// The program may replace DefaultTransport.
var originalTransport = DefaultTransport

// dialContextOfClone gives a clone of the default transport the dialer that it has natively, which programs wrap. The
// default transport itself has none, as that would link the resolver into every function.
func (t *Transport) dialContextOfClone() func(context.Context, string, string) (net.Conn, error) {
	if t == originalTransport && t.DialContext == nil && t.Dial == nil {
		return (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext
	}
	return t.DialContext
}
