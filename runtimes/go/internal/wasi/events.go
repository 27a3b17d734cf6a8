// The exports of scission:concurrent, and the loop that takes the host's events.

package wasi

import (
	"bytes"
	"context"
	"io"
	"unsafe"
)

// The component's exports call these functions.
var (
	// DefaultRequests returns how many requests an instance takes at once, unless the user says otherwise.
	DefaultRequests func() uint32
	// HandleExchange runs in a goroutine of its own, and must see that the exchange is released.
	HandleExchange func(*Exchange)
)

// The cases of WIT's event.
const (
	eventRequest = iota
	eventReadable
	eventWritable
	eventAbandoned
	eventCancelled
)

// An event is laid out as in the canonical ABI. Only a request has the fields after id.
type event struct {
	kind        uint32
	id          uint32
	head        span
	hasBody     uint32
	body        span
	isWebSocket uint32
}

// exchanges holds those that have not been released.
var exchanges map[uint32]*Exchange

var abilities struct {
	defaultRequests, hasSerialReason uint32
	serialReason                     span
	hasWebSockets                    uint32
}

//go:wasmexport scission:concurrent/server@1.0.0#describe
func describe() unsafe.Pointer {
	abilities.defaultRequests, abilities.hasWebSockets = DefaultRequests(), 1
	return unsafe.Pointer(&abilities)
}

//go:wasmexport scission:concurrent/server@1.0.0#run
func run() {
	exchanges = map[uint32]*Exchange{}
	pollable, news, started := exchangesSubscribe(), waiter{keepsPollable: true}, make(chan struct{}, 1)
	for {
		arrived, gone := takeEvents()
		for _, exchange := range gone {
			exchange.leave()
		}
		if arrived == nil {
			_ = news.wait(context.Background(), pollable)
			continue
		}
		go func() {
			becomeHandler(arrived.id)
			started <- struct{}{}
			HandleExchange(arrived)
		}()
		// The handler runs until it first waits. If that takes long, the host gives the next request to another instance.
		<-started
	}
}

// takeEvents wakes the goroutines that can continue. It returns the new exchange, if any, and those whose callers have gone.
func takeEvents() (arrived *Exchange, gone []*Exchange) {
	borrow()
	defer release()
	exchangesTakeEvents(results)
	for _, event := range listOf[event](results[0], results[1]) {
		switch exchange := exchanges[event.id]; {
		case tag(event.kind) == eventRequest:
			arrived = &Exchange{
				IsWebSocket: tag(event.isWebSocket) != 0, id: event.id, head: event.head.String(),
				input: newFlow(), output: newFlow(),
			}
			if tag(event.hasBody) != 0 {
				arrived.unread, arrived.inputEnd = bytes.Clone(view(event.body.address, event.body.length)), io.EOF
			}
			exchanges[event.id] = arrived
		case exchange == nil:
		case tag(event.kind) == eventReadable:
			exchange.input.wake()
		case tag(event.kind) == eventWritable:
			exchange.isFull = false
			exchange.output.wake()
		case tag(event.kind) == eventAbandoned, tag(event.kind) == eventCancelled:
			gone = append(gone, exchange)
		}
	}
	return arrived, gone
}
