// A function's listeners are on the simulated network, so no port is opened.

package net

import (
	"internal/stringslite"
	"os"
	"sync"
	_ "unsafe" // for go:linkname
)

// hostListening is set by scission.io/runtime/function while func main starts, which is expected to listen.
//
//go:linkname hostListening
var hostListening func(address string)

// withoutLocalhost spares a listener the lookup, which the host allows only for names that the function may reach.
func withoutLocalhost(network, address string) string {
	port, isLocalhost := stringslite.CutPrefix(address, "localhost:")
	switch {
	case isLocalhost && network == "tcp6":
		return "[::1]:" + port
	case isLocalhost && (network == "tcp" || network == "tcp4"):
		return "127.0.0.1:" + port
	}
	return address
}

var listenerWarning sync.Once

// warnOfListener logs a listener that seems meant for other programs. It is not refused, as the function may dial it.
func warnOfListener(address sockaddr) {
	var ip IP
	switch address := address.(type) {
	case *TCPAddr:
		ip = address.IP
	case *UDPAddr:
		if address.Port == 0 {
			return
		}
		ip = address.IP
	default:
		return
	}
	if hostListening != nil {
		hostListening(address.String())
	} else if !ip.IsLoopback() {
		listenerWarning.Do(func() {
			os.Stderr.WriteString("only the function itself can reach its listener on " + address.String() +
				"; requests from outside come to the handler\n")
		})
	}
}
