package function

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"runtime"
	"sync"
)

// isPlainDialer recognises a net.Dialer, which holds little but timeouts, so the host's connection can stand in for its
// own. It goes by name, because naming the method in code would link the resolver into every function.
func isPlainDialer(dial any) bool {
	name := runtime.FuncForPC(reflect.ValueOf(dial).Pointer()).Name()
	return name == "net.(*Dialer).DialContext-fm" || name == "net.(*Dialer).Dial-fm"
}

// hasOwnDialer follows net/http, which prefers DialContext to Dial.
func hasOwnDialer(settings *http.Transport) bool {
	if settings.DialContext != nil {
		return !isPlainDialer(settings.DialContext)
	}
	return settings.Dial != nil && !isPlainDialer(settings.Dial)
}

var dialerWarning sync.Once

// checkSupported refuses a request that the host would send in another way than the transport's settings ask for.
func checkSupported(settings *http.Transport, request *http.Request) error {
	if request.Method == http.MethodConnect || request.Header.Get("Upgrade") != "" {
		return errors.New("a function has no sockets, so it cannot upgrade or tunnel a connection")
	}
	if len(request.Trailer) > 0 {
		return errors.New("a function cannot send trailers; send them as headers")
	}
	if settings.Proxy != nil {
		if proxy, err := settings.Proxy(request); err != nil {
			return err
		} else if proxy != nil {
			return fmt.Errorf("a function cannot use the proxy %s; unset HTTP_PROXY, HTTPS_PROXY and Transport.Proxy", proxy.Host)
		}
	}
	isSecure := request.URL.Scheme == "https"
	if config := settings.TLSClientConfig; isSecure && config != nil && config.RootCAs != nil {
		return errors.New("the transport's TLSClientConfig.RootCAs is not supported; leave it unset, to use the server's " +
			"root certificates. If those lack yours, the operator can add them to SSL_CERT_FILE")
	}
	if name := unsupportedSetting(settings, isSecure); name != "" {
		return fmt.Errorf("the transport's %s is not supported, as Scission makes the connection; leave it unset", name)
	}
	if hasOwnDialer(settings) {
		dialerWarning.Do(func() {
			fmt.Fprintln(os.Stderr, "the transport's dialer is not called, as Scission connects to the URL's host itself")
		})
	}
	return nil
}

// unsupportedSetting leaves out InsecureSkipVerify, which makes no difference unless TLS fails.
func unsupportedSetting(settings *http.Transport, isSecure bool) string {
	switch config := settings.TLSClientConfig; {
	case !isSecure:
		return ""
	case settings.DialTLS != nil || settings.DialTLSContext != nil:
		return "TLS dialer"
	case config == nil:
		return ""
	case len(config.Certificates) > 0 || config.GetClientCertificate != nil:
		return "client certificate"
	case config.VerifyPeerCertificate != nil || config.VerifyConnection != nil:
		return "TLS verification callback"
	case config.ServerName != "":
		return "TLSClientConfig.ServerName"
	case config.MinVersion > tls.VersionTLS12 || config.MaxVersion != 0 && config.MaxVersion < tls.VersionTLS12:
		return "range of TLS versions"
	}
	return ""
}
