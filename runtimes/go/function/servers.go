// The program's running http.Servers, and which of them gets the function's requests.

package function

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"
	_ "unsafe" // for go:linkname
)

type server struct {
	*http.Server
	listener net.Listener
	accept   func(net.Conn) (ctx context.Context, handler http.Handler, setState func(http.ConnState))
	port     string
	began    time.Time
	// isChecked is set once the listener has been found fit for the function's requests.
	isChecked bool
}

var (
	servers []*server
	// The port identifies the chosen server, so that the program may replace it with another.
	chosenPort string
	changes    = make(chan struct{}, 1)
)

func announceChange() {
	select {
	case changes <- struct{}{}:
	default:
	}
}

// offer is called by every Server.Serve.
//
//go:linkname offer net/http.hostServe
func offer(settings *http.Server, listener net.Listener, accept func(net.Conn) (context.Context, http.Handler, func(http.ConnState))) (stop func()) {
	offered := &server{Server: settings, listener: listener, accept: accept, began: time.Now()}
	if address := listener.Addr(); address != nil {
		offered.port = address.String()[strings.LastIndexByte(address.String(), ':')+1:]
	}
	servers = append(servers, offered)
	announceChange()
	return func() { servers = slices.DeleteFunc(servers, func(other *server) bool { return other == offered }) }
}

func serverOn(port string) *server {
	// Some programs keep the colon, or a whole address, in PORT.
	port = port[strings.LastIndexByte(port, ':')+1:]
	for _, candidate := range servers {
		if candidate.port == port {
			return candidate
		}
	}
	return nil
}

// chooseServer takes the server on PORT, or else the only one. It returns "" or the reason why it cannot.
func chooseServer() string {
	var ports []string
	for _, running := range servers {
		ports = append(ports, running.port)
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	chosen := serverOn(os.Getenv("PORT"))
	if chosen == nil && len(ports) > 1 {
		return fmt.Sprintf("servers listen on the ports %s; choose the one that gets the requests with -e PORT=NUMBER", strings.Join(ports, ", "))
	}
	if chosen == nil {
		chosen = servers[0]
	}
	if chosenPort = chosen.port; len(ports) > 1 {
		fmt.Fprintf(os.Stderr, "servers listen on the ports %s; only the one on PORT, %s, gets requests\n", strings.Join(ports, ", "), chosenPort)
	}
	return chosen.check()
}

// currentServer returns the server for a request, or why there is none. Unless a Shutdown may be waiting for other requests,
// it then ends the instance instead, so that the next starts afresh.
func currentServer() (*server, string) {
	// A server on PORT takes over, however late it starts.
	current := serverOn(os.Getenv("PORT"))
	if current == nil {
		current = serverOn(chosenPort)
	}
	problem := "the program's server has stopped"
	if current != nil && !hasMainReturned {
		problem = current.check()
	}
	if problem != "" && (activeRequests <= 1 || hasMainReturned) {
		fmt.Fprintln(os.Stderr, problem)
		os.Exit(1)
	}
	return current, problem
}

// check looks at what wraps the listener, since requests do not pass through that. It returns "" or a refusal.
func (s *server) check() string {
	if s.isChecked {
		return ""
	}
	for layer := reflect.ValueOf(s.listener); ; layer = layer.FieldByName("Listener") {
		for layer.Kind() == reflect.Pointer || layer.Kind() == reflect.Interface {
			layer = layer.Elem()
		}
		if !layer.IsValid() {
			break
		}
		switch kind := layer.Type(); {
		case kind.PkgPath() == "crypto/tls":
			config := layer.FieldByName("config").Elem()
			if config.IsValid() && (tls.ClientAuthType(config.FieldByName("ClientAuth").Int()) >= tls.RequireAnyClientCert ||
				!config.FieldByName("GetConfigForClient").IsNil()) {
				return "a function gets its requests without TLS, so it cannot check client certificates; remove the server's ClientAuth and GetConfigForClient"
			}
			fmt.Fprintln(os.Stderr, "the server's certificate is not used, as a function gets its requests without TLS")
		// Frameworks commonly wrap a listener only to set keep-alive, which makes no difference.
		case kind.PkgPath() != "net" && kind.Name() != "tcpKeepAliveListener":
			fmt.Fprintf(os.Stderr, "requests go straight to the server, and do not pass through its %s\n", kind)
		}
		if layer.Kind() != reflect.Struct {
			break
		}
	}
	s.isChecked = true
	return ""
}
