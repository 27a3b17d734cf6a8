// Serving many requests at once, each in its own goroutine.

package function

import (
	"context"
	"net"
	"net/http"

	"scission.io/runtime/internal/wasi"
)

// A program that listens was written for concurrent requests. A handler may keep a request's state in package variables.
const serverRequests = 100

// activeRequests counts the exchanges whose handlers are running, apart from those that have hijacked their connections.
var activeRequests int

func defaultRequests() uint32 {
	if isServedByMain {
		return serverRequests
	}
	return 1
}

func serveExchange(exchange *wasi.Exchange) {
	// A WebSocket outlasts --fntimeout. The host still ends a handshake that takes too long.
	ctx, cancel := requestContext(exchange.Attach(context.Background()), !exchange.IsWebSocket)
	writer := &responseWriter{ctx: ctx, cancel: cancel, reply: exchange, exchange: exchange}
	activeRequests++
	defer func() {
		cancel()
		if writer.hijacked != nil {
			writer.hijacked.outliveHandler()
		} else {
			activeRequests--
			exchange.Release()
		}
	}()
	writer.watchCaller()
	if isServedByMain {
		answer(writer, exchange, handler)
	} else {
		answer(writer, exchange, http.HandlerFunc(serveByHandler))
	}
}

// serveByHandler gives an exported handler a connection to hijack.
func serveByHandler(w http.ResponseWriter, request *http.Request) {
	handler.ServeHTTP(newConnection(w.(*responseWriter), request, &net.TCPAddr{}).forHandler(), request)
}
