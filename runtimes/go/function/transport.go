package function

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strconv"

	"scission.io/runtime/internal/wasi"
)

// The default transport must remain an *http.Transport, because libraries assert that type.
func init() {
	usual := http.DefaultTransport.(*http.Transport)
	usual.ForceAttemptHTTP2, usual.TLSNextProto = false, map[string]func(string, *tls.Conn) http.RoundTripper{}
	usual.RegisterProtocol("http", transport{})
	usual.RegisterProtocol("https", transport{})
	usual.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("a function has no sockets; use http.DefaultTransport itself, not a copy")
	}
}

// A transport sends requests through the host, which speaks TLS and enforces --allow-host.
type transport struct{}

func (transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := roundTrip(request)
	if errors.Is(err, wasi.ErrDenied) {
		port := cmp.Or(request.URL.Port(), map[string]string{"http": "80", "https": "443"}[request.URL.Scheme])
		err = fmt.Errorf("%w; grant it with --allow-host %s", err, net.JoinHostPort(request.URL.Hostname(), port))
	}
	return response, err
}

func roundTrip(request *http.Request) (*http.Response, error) {
	method, hasBody := cmp.Or(request.Method, http.MethodGet), request.Body != nil && request.Body != http.NoBody
	header := request.Header.Clone()
	delete(header, "Content-Length")
	if request.ContentLength > 0 || !hasBody && (method == "POST" || method == "PUT" || method == "PATCH") {
		header.Set("Content-Length", strconv.FormatInt(request.ContentLength, 10))
	}
	if _, has := header["User-Agent"]; !has {
		header.Set("User-Agent", "Go-http-client/1.1")
	}
	call, err := wasi.Send(request.Context(), method, request.URL, header, hasBody)
	if err != nil {
		if hasBody {
			request.Body.Close()
		}
		return nil, err
	}
	if hasBody {
		go upload(call.Body, request.Body)
	}
	status, header, reader, err := call.Await(request.Context())
	if err != nil {
		return nil, err
	}
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: closedWhenLost(reader), ContentLength: length, Request: request,
	}, nil
}

func upload(to *wasi.Writer, from io.ReadCloser) {
	defer from.Close()
	if _, err := io.Copy(to, from); err != nil {
		to.Abandon()
	}
	to.Finish()
}

// closedWhenLost closes a body when it is garbage collected. An instance has few handles, so they must not leak.
func closedWhenLost(reader *wasi.Reader) io.ReadCloser {
	body := &struct{ *wasi.Reader }{reader}
	runtime.AddCleanup(body, func(reader *wasi.Reader) { reader.Close() }, reader)
	return keptAlive{body}
}

type keptAlive struct{ body *struct{ *wasi.Reader } }

func (k keptAlive) Read(buffer []byte) (int, error) {
	defer runtime.KeepAlive(k.body)
	return k.body.Read(buffer)
}

func (k keptAlive) Close() error {
	return k.body.Close()
}
