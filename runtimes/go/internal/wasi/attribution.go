// Telling the host which request the running code belongs to.

package wasi

import (
	"context"
	_ "unsafe" // for go:linkname
)

// These are in _std/runtime.
//
//go:linkname announceExchange runtime.announceExchange
func announceExchange(exchange uint32)

//go:linkname announceCurrentExchange runtime.announceCurrentExchange
func announceCurrentExchange()

//go:linkname currentExchange runtime.currentExchange
func currentExchange() (exchange uint32, isHandler bool)

//go:linkname becomeHandler runtime.becomeHandler
func becomeHandler(exchange uint32)

type exchangeKey struct{}

// Attach returns a context whose outgoing requests belong to the exchange, even if a shared goroutine sends them.
func (e *Exchange) Attach(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, e.id)
}

// exchangeOf returns the exchange that a call belongs to. A handler's calls are its own, even with a context that has been
// kept from an earlier request.
func exchangeOf(ctx context.Context) uint32 {
	exchange, isHandler := currentExchange()
	if attached, isAttached := ctx.Value(exchangeKey{}).(uint32); isAttached && !isHandler {
		return attached
	}
	return exchange
}
