package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing/iotest"
	"time"
)

func proxy(w http.ResponseWriter, r *http.Request) {
	upstream := url.URL{Scheme: "http", Host: r.FormValue("upstream")}
	r.URL.Path, r.Host = "/", upstream.Host
	httputil.NewSingleHostReverseProxy(&upstream).ServeHTTP(w, r)
}

// A probe sends one request, after a change to it or to the default transport, and prints what came of it.
func probe(w io.Writer, target string, change func(*http.Request, *http.Transport)) {
	usual := http.DefaultTransport.(*http.Transport)
	proxy, dial, config := usual.Proxy, usual.DialContext, usual.TLSClientConfig
	defer func() {
		usual.Proxy, usual.DialContext, usual.TLSClientConfig = proxy, dial, config
		usual.Dial, usual.DisableCompression, usual.ResponseHeaderTimeout = nil, false, 0
	}()
	request, _ := http.NewRequest(http.MethodGet, target, nil)
	change(request, usual)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		fmt.Fprintln(w, errors.Unwrap(err), os.IsTimeout(err))
		return
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	fmt.Fprintf(w, "%d %d %v %.44q %v\n", response.StatusCode, response.ContentLength, response.Uncompressed, body, err)
}

func requests(w http.ResponseWriter, r *http.Request) {
	base := "http://" + r.FormValue("upstream")
	sending := func(method string, length int64, body io.Reader) func(*http.Request, *http.Transport) {
		return func(r *http.Request, _ *http.Transport) {
			r.Method, r.ContentLength, r.Body = method, length, io.NopCloser(body)
		}
	}
	probe(w, base+"/echo?host=1", func(r *http.Request, _ *http.Transport) {
		r.Host = "virtual.test"
		r.Header.Set("User-Agent", "")
	})
	probe(w, base+"/echo", sending("GET", 0, strings.NewReader("query")))
	probe(w, base+"/echo", sending("POST", 9, strings.NewReader("short")))
	probe(w, base+"/never", sending("POST", 2, strings.NewReader("long")))
	probe(w, base+"/echo", sending("POST", 0, iotest.ErrReader(errors.New("unreadable"))))
	probe(w, base+"/late", func(*http.Request, *http.Transport) {})
	probe(w, base+"/zipped", func(*http.Request, *http.Transport) {})
	probe(w, base+"/zipped", func(r *http.Request, _ *http.Transport) { r.Header.Set("Accept-Encoding", "gzip") })
	probe(w, base+"/zipped", func(_ *http.Request, t *http.Transport) { t.DisableCompression = true })
	probe(w, base+"/hello", func(_ *http.Request, t *http.Transport) { t.DialContext = new(net.Dialer).DialContext })
	probe(w, base+"/hello", func(_ *http.Request, t *http.Transport) { t.Dial = new(net.Dialer).Dial })
	probe(w, base+"/hello", func(_ *http.Request, t *http.Transport) {
		t.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp4", address)
		}
	})
	probe(w, base+"/hello", func(_ *http.Request, t *http.Transport) {
		t.CloseIdleConnections()
		t.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("no dialling") }
	})
	probe(w, "http://localhost:1/hello", func(r *http.Request, t *http.Transport) {
		proxy, _ := url.Parse(base)
		t.Proxy = http.ProxyURL(proxy)
	})
	probe(w, base+"/never", func(r *http.Request, _ *http.Transport) {
		cancel := make(chan struct{})
		r.Cancel = cancel
		time.AfterFunc(50*time.Millisecond, func() { close(cancel) })
	})
	probe(w, base+"/never", func(_ *http.Request, t *http.Transport) { t.ResponseHeaderTimeout = time.Millisecond })
	probe(w, base+"/hello", func(r *http.Request, _ *http.Transport) {
		ctx, cancel := context.WithCancelCause(r.Context())
		cancel(errors.New("not needed"))
		*r = *r.WithContext(ctx)
	})
	_, err := (&http.Client{Timeout: time.Millisecond}).Get(base + "/never")
	fmt.Fprintln(w, os.IsTimeout(err), errors.Is(err, context.DeadlineExceeded))

	inner := httptest.NewServer(Handler)
	defer inner.Close()
	response, err := inner.Client().Get(inner.URL + "/hello")
	fmt.Fprintln(w, err == nil && response.Body.Close() == nil)
}

// unsupported prints one error on each line. It is never called natively.
func unsupported(w http.ResponseWriter, r *http.Request) {
	upstream := r.FormValue("upstream")
	_, port, _ := net.SplitHostPort(upstream)
	_, err := net.Dial("tcp", "localhost:"+port)
	fmt.Fprintln(w, err)
	datagrams, _ := net.Dial("udp", upstream)
	_, err = datagrams.Write([]byte("a"))
	fmt.Fprintln(w, err)
	_, err = net.Dial("unix", "/tmp/socket")
	fmt.Fprintln(w, err)
	_, err = net.LookupMX("localhost")
	fmt.Fprintln(w, err)
	_, err = (&net.Dialer{LocalAddr: &net.TCPAddr{Port: 1}}).Dial("tcp", upstream)
	fmt.Fprintln(w, err)
	listener, _ := net.Listen("tcp", ":8080")
	listener.Close()
	for _, change := range []func(*http.Request, *http.Transport){
		func(r *http.Request, _ *http.Transport) { r.Trailer = http.Header{"Sum": nil} },
		func(r *http.Request, _ *http.Transport) { r.Header.Set("Upgrade", "h2c") },
		func(_ *http.Request, t *http.Transport) { t.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()} },
		func(_ *http.Request, t *http.Transport) {
			t.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS13}
		},
	} {
		probe(w, "https://absent.function.internal", change)
	}
	probe(io.Discard, "https://absent.function.internal", func(_ *http.Request, t *http.Transport) {
		t.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
		t.DialContext = func(context.Context, string, string) (net.Conn, error) { panic("the host connects") }
	})
	w.Header().Set(http.TrailerPrefix+"Sum", "1")
	go time.Sleep(time.Hour)
}
