// One of an instance's many requests, from its head to its release.

package wasi

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"unsafe"
)

// An Exchange is a request with its response, or its WebSocket.
type Exchange struct {
	// IsWebSocket is set for a WebSocket's handshake.
	IsWebSocket bool

	id            uint32
	head          string
	input, output flow
	// unread has been taken from the host, and inputEnd, if it is set, follows it.
	unread   []byte
	inputEnd error
	onGone   func()

	isUpgraded bool
	// isFull is set until the host has room for more output.
	isFull bool
	// hasEnded is set once nothing more can be sent.
	hasEnded bool
	isGone   bool
}

// Head returns all that comes before the body. It may be called once.
func (e *Exchange) Head() (method, target, host string, header http.Header) {
	lines := strings.Split(e.head, "\n")
	e.head = ""
	const firstField = 4
	header = make(http.Header, len(lines)/2)
	for index := firstField; index+1 < len(lines); index += 2 {
		addField(header, lines[index], lines[index+1:])
	}
	return lines[0], lines[1], lines[3], header
}

// OnGone sets what to call when the caller leaves or the host ends the exchange. If that has happened, it is called now.
func (e *Exchange) OnGone(notify func()) {
	if e.onGone = notify; e.isGone {
		notify()
	}
}

func (e *Exchange) leave() {
	// A peer's last messages must outlast the release that may follow.
	for e.isUpgraded && e.inputEnd == nil && e.fetch() {
	}
	e.isGone = true
	e.end()
	if e.onGone != nil {
		e.onGone()
	}
}

// end reports whether the output was still open.
func (e *Exchange) end() bool {
	wasOpen := !e.hasEnded
	e.hasEnded = true
	e.input.wake()
	e.output.wake()
	return wasOpen
}

// Send sends a complete response, whose Content-Length the host sets.
func (e *Exchange) Send(status int, header http.Header, body []byte) error {
	delete(header, "Content-Length")
	err := e.respond(status, header, true, body)
	if err == nil {
		e.end()
	}
	return err
}

// Start sends the status and the headers. After 101, the request's body and the response's carry the connection's bytes.
func (e *Exchange) Start(ctx context.Context, status int, header http.Header) (Sink, error) {
	if err := e.respond(status, header, false, nil); err != nil {
		return nil, err
	}
	if status == http.StatusSwitchingProtocols {
		e.isUpgraded, e.unread, e.inputEnd = true, nil, nil
		e.input.wake()
	}
	return exchangeSink{e, ctx}, nil
}

func (e *Exchange) respond(status int, header http.Header, isComplete bool, body []byte) error {
	buffer, entries := toEntries(header, "")
	defer runtime.KeepAlive(buffer)
	borrow()
	defer release()
	if status == http.StatusSwitchingProtocols {
		exchangeUpgrade(e.id, unsafe.Pointer(unsafe.SliceData(entries)), uint32(len(entries)), results)
	} else {
		exchangeRespond(e.id, uint32(status), unsafe.Pointer(unsafe.SliceData(entries)), uint32(len(entries)),
			flag(isComplete), unsafe.SliceData(body), uint32(len(body)), results)
	}
	if tag(results[0]) != 0 {
		return errors.New(span{results[1], results[2]}.String())
	}
	return nil
}

// Finish ends the response's body, or closes the WebSocket, after what has been written.
func (e *Exchange) Finish() {
	if e.end() {
		exchangeFinish(e.id)
	}
}

// Fail logs the cause, and sends the caller a 500 or cuts the response short. It does nothing once the response has ended.
func (e *Exchange) Fail(cause string) {
	if e.end() {
		exchangeFail(e.id, strings.ToValidUTF8(cause, "?"))
	}
}

// Release tells the host that the function has done with the exchange.
func (e *Exchange) Release() {
	if exchanges[e.id] == e {
		delete(exchanges, e.id)
		exchangeRelease(e.id)
		e.isGone, e.onGone = true, nil
		e.end()
	}
}
