// Which of the host's exchanges a goroutine works for, so that its output and its calls go under the right request. A
// goroutine inherits this from the one that starts it. While requests come one at a time, it is always 0, for none.

package runtime

import _ "unsafe" // for go:linkname

// severalSenders marks a channel that goroutines of more than one exchange have sent to.
const severalSenders = ^uint32(0)

// announcedExchange is what the host was last told.
var announcedExchange uint32

//go:wasmimport scission:concurrent/exchanges@1.0.0 work-on
func workOn(exchange uint32)

// announceExchange tells the host which exchange the running code belongs to.
//
//go:linkname announceExchange
//go:nosplit
func announceExchange(exchange uint32) {
	if exchange != announcedExchange {
		announcedExchange = exchange
		workOn(exchange)
	}
}

// currentExchange also reports whether the goroutine is the one that runs the exchange's handler.
//
//go:linkname currentExchange
//go:nosplit
func currentExchange() (exchange uint32, isHandler bool) {
	if gp := getg().m.curg; gp != nil {
		return gp.exchange, gp.isHandler
	}
	return 0, false
}

// announceCurrentExchange is called before anything that the host may log.
//
//go:linkname announceCurrentExchange
//go:nosplit
func announceCurrentExchange() {
	exchange, _ := currentExchange()
	announceExchange(exchange)
}

//go:linkname becomeHandler
func becomeHandler(exchange uint32) {
	gp := getg()
	gp.exchange, gp.isHandler = exchange, true
}

// noteSend records who sends to a channel. One of empty values, such as a semaphore, passes no work along.
func noteSend(c *hchan) {
	exchange := getg().exchange
	if exchange == 0 || c == nil || c.elemsize == 0 {
		return
	}
	if c.sender != 0 && c.sender != exchange {
		exchange = severalSenders
	}
	c.sender = exchange
}

// noteReceive frees a goroutine from the request that happened to start it, such as a pool's worker or a chat's hub, once it
// takes work from other requests.
func noteReceive(c *hchan) {
	if gp := getg(); c.sender != 0 && c.sender != gp.exchange && !gp.isHandler {
		gp.exchange = 0
	}
}
