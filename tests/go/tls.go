package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
)

// The settings of the servers are as support::Backends describes them.
type settings struct {
	Case, Host, CA, Cert, Key string
	Ports                     map[string]int
}

func (s settings) address(server string) string {
	return fmt.Sprint(s.Host, ":", s.Ports[server])
}

func overTLS(w http.ResponseWriter, r *http.Request) {
	var s settings
	json.NewDecoder(r.Body).Decode(&s)
	if returned, err := s.run(); err != nil {
		json.NewEncoder(w).Encode(map[string]any{"error": err.Error()})
	} else {
		json.NewEncoder(w).Encode(map[string]any{"returned": returned})
	}
}

func (s settings) run() (any, error) {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM([]byte(s.CA))
	usual := http.DefaultTransport.(*http.Transport)
	switch s.Case {
	case "own transport":
		return echoTwice(&http.Transport{TLSClientConfig: config}, s.address("https"))
	case "clone":
		clone, dials := usual.Clone(), 0
		dial := clone.DialContext
		clone.TLSClientConfig, clone.DialContext = config, func(ctx context.Context, network, address string) (net.Conn, error) {
			dials++
			return dial(ctx, network, address)
		}
		echoed, err := echoTwice(clone, s.address("https"))
		return []any{echoed, dials}, err
	case "client certificate":
		identity, _ := tls.X509KeyPair([]byte(s.Cert), []byte(s.Key))
		config.Certificates = []tls.Certificate{identity}
		return echoTwice(&http.Transport{TLSClientConfig: config}, s.address("mutual"))
	case "changed default":
		// This has the transport settle its own TLSClientConfig first, whether or not it has been used.
		usual.CloseIdleConnections()
		defer func(before *tls.Config) { usual.TLSClientConfig = before }(usual.TLSClientConfig)
		usual.TLSClientConfig = config
		return echoTwice(usual, s.address("https"))
	case "untouched default":
		return echoTwice(usual, s.address("https"))
	case "system roots":
		if file := os.Getenv("SSL_CERT_FILE"); file != "" {
			os.WriteFile(file, []byte(s.CA), 0o600)
		}
		config = nil
	case "own verification":
		config = &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(tls.ConnectionState) error { return nil }}
	case "unverified":
		config = &tls.Config{InsecureSkipVerify: true}
	}
	connection, err := tls.Dial("tcp", s.address("https"), config)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	state := connection.ConnectionState()
	return []any{state.Version, state.PeerCertificates[0].DNSNames, len(state.VerifiedChains)}, nil
}

// echoTwice returns what the server saw of a request, and whether it came on the connection of the one before.
func echoTwice(transport *http.Transport, address string) (any, error) {
	defer transport.CloseIdleConnections()
	var echo map[string]any
	var first any
	for range 2 {
		first = echo["connection"]
		response, err := (&http.Client{Transport: transport}).Post("https://"+address+"/a?b", "text/plain", strings.NewReader("é"))
		if err != nil {
			return nil, err
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if err := json.Unmarshal(body, &echo); err != nil {
			return nil, err
		}
		echo["hasTLS"] = response.TLS != nil
	}
	echo["connection"] = echo["connection"] == first
	return echo, nil
}

// byOwnTransports fetches a URL with transports that are not the default one.
func byOwnTransports(w http.ResponseWriter, r *http.Request) {
	for _, transport := range []*http.Transport{{}, http.DefaultTransport.(*http.Transport).Clone()} {
		if response, err := (&http.Client{Transport: transport}).Get(r.FormValue("url")); err != nil {
			fmt.Fprint(w, err)
		} else {
			io.Copy(w, response.Body)
			response.Body.Close()
		}
	}
}
