package function

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"reflect"
	"runtime"
	"slices"
	"unsafe"
)

const onlyByHost = "in a request to another function or through the operator's proxy"

// checkSupported refuses a request that the host would send in another way than the transport's settings ask for.
func checkSupported(settings *http.Transport, request *http.Request) error {
	if request.Method == http.MethodConnect || request.Header.Get("Upgrade") != "" {
		return fmt.Errorf("a connection cannot be upgraded or tunnelled %s", onlyByHost)
	}
	if len(request.Trailer) > 0 {
		return fmt.Errorf("trailers cannot be sent %s; send them as headers", onlyByHost)
	}
	if name := unsupportedSetting(settings); name != "" && request.URL.Scheme == "https" {
		return fmt.Errorf("the transport's %s is not supported %s; leave it unset, or connect directly with "+
			"a transport of your own that has no Proxy", name, onlyByHost)
	}
	return nil
}

// unsupportedSetting names what would change who is trusted. InsecureSkipVerify makes no difference unless TLS fails.
func unsupportedSetting(settings *http.Transport) string {
	switch config := settings.TLSClientConfig; {
	case settings.DialTLS != nil || settings.DialTLSContext != nil:
		return "TLS dialer"
	case os.Getenv("SSL_CERT_FILE") != "" && os.Getenv("SSL_CERT_DIR") != "":
		return "use of SSL_CERT_FILE with SSL_CERT_DIR"
	case config == nil:
		return ""
	case config.RootCAs != nil:
		return "TLSClientConfig.RootCAs"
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

// unusedSettings names the settings that the host does not follow, though it can still send the request.
func unusedSettings(settings *http.Transport, request *http.Request) (names []string) {
	if hasOwnDialer(settings) {
		names = append(names, "dialer")
	}
	if settings.Protocols != nil {
		names = append(names, "Protocols")
	}
	if request.URL.Scheme != "https" {
		return names
	}
	for _, variable := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if os.Getenv(variable) != "" {
			names = append(names, variable)
		}
	}
	if settings.TLSClientConfig == nil {
		return names
	}
	config := reflect.ValueOf(settings.TLSClientConfig).Elem()
	for index := range config.NumField() {
		if value := config.Field(index); value.CanInterface() && !value.IsZero() {
			if name := config.Type().Field(index).Name; !isAsInHost(settings.TLSClientConfig, name) {
				names = append(names, "TLSClientConfig."+name)
			}
		}
	}
	return names
}

func isAsInHost(config *tls.Config, field string) bool {
	return field == "MinVersion" && config.MinVersion == tls.VersionTLS12 ||
		// A transport sets these itself.
		field == "NextProtos" && slices.Equal(config.NextProtos, []string{"h2", "http/1.1"})
}

var reportedSettings []string

// reportUnused logs each setting once.
func reportUnused(settings *http.Transport, request *http.Request) {
	for _, name := range unusedSettings(settings, request) {
		if !slices.Contains(reportedSettings, name) {
			reportedSettings = append(reportedSettings, name)
			fmt.Fprintf(os.Stderr, "the transport's %s is not used %s\n", name, onlyByHost)
		}
	}
}

// hasOwnDialer follows net/http, which prefers DialContext to Dial.
func hasOwnDialer(settings *http.Transport) bool {
	if settings.DialContext != nil {
		return !isPlainDialer(settings.DialContext)
	}
	return settings.Dial != nil && !isPlainDialer(settings.Dial)
}

// isPlainDialer recognises a net.Dialer that holds little but timeouts, so the host's connection can stand in for its own.
func isPlainDialer[Func any](dial Func) bool {
	name := runtime.FuncForPC(reflect.ValueOf(dial).Pointer()).Name()
	if name != "net.(*Dialer).DialContext-fm" && name != "net.(*Dialer).Dial-fm" {
		return false
	}
	// The compiler lays a method value out as its code and then its receiver.
	type methodValue struct {
		_      uintptr
		dialer *net.Dialer
	}
	dialer := (*(**methodValue)(unsafe.Pointer(&dial))).dialer
	return dialer.Control == nil && dialer.ControlContext == nil && dialer.Resolver == nil && dialer.LocalAddr == nil
}
