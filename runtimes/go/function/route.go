package function

import (
	"net/http"
	"strings"
	_ "unsafe" // for go:linkname

	"scission.io/runtime/internal/wasi"
)

// The program may replace http.DefaultTransport, and its replacement is a transport like any other.
var defaultTransport = http.DefaultTransport

// route is offered every request of every http.Transport.
//
//go:linkname route net/http.hostRoundTrip
func route(settings *http.Transport, request *http.Request) (*http.Response, error) {
	if usesSocket(settings, request) {
		return nil, http.ErrSkipAltProtocol
	}
	return transport{settings}.RoundTrip(request)
}

// usesSocket chooses between the transport's own connections, which follow all of its settings, and the host's, which are
// quicker and can reach other functions and the operator's proxy.
func usesSocket(settings *http.Transport, request *http.Request) bool {
	if settings.Proxy != nil {
		// If there is an error, the transport will meet it too.
		if proxy, err := settings.Proxy(request); proxy != nil || err != nil {
			return true
		}
	}
	isDefault := settings == defaultTransport
	hasDialer := settings.DialContext != nil || settings.Dial != nil
	isSpecial := checkSupported(settings, request) != nil || len(unusedSettings(settings, request)) > 0
	if isDefault && !isSpecial && !hasDialer {
		return false
	}
	if wasi.IsDirect(request.URL) {
		return true
	}
	// A transport without Proxy asks for no proxy. That is followed if the host could not honour its other settings.
	return !isDefault && isSpecial && settings.Proxy == nil && !isFunctionName(request.URL.Hostname())
}

func isFunctionName(host string) bool {
	return strings.HasSuffix(strings.ToLower(strings.TrimSuffix(host, ".")), ".function.internal")
}
