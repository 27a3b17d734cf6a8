// A Server also takes requests from the host, besides the connections that the function itself makes to its listener.

package http

import (
	"context"
	"net"
	_ "unsafe" // for go:linkname
)

// hostServe is in scission.io/runtime/function. It calls accept for each request, and setState once that is answered or
// hijacked.
//
//go:linkname hostServe
func hostServe(s *Server, l net.Listener, accept func(net.Conn) (ctx context.Context, handler Handler, setState func(ConnState))) (stop func())

// offerToHost treats each of the host's requests as a connection, so that the hooks run and Shutdown waits for it.
func (s *Server) offerToHost(base context.Context, l net.Listener) (stop func()) {
	return hostServe(s, l, func(connection net.Conn) (context.Context, Handler, func(ConnState)) {
		ctx := base
		if s.ConnContext != nil {
			if ctx = s.ConnContext(ctx, connection); ctx == nil {
				panic("ConnContext returned nil")
			}
		}
		c := s.newConn(connection)
		c.setState(connection, StateNew, runHooks)
		c.setState(connection, StateActive, runHooks)
		setState := func(state ConnState) { c.setState(connection, state, runHooks) }
		return context.WithValue(ctx, LocalAddrContextKey, connection.LocalAddr()), serverHandler{s}, setState
	})
}
