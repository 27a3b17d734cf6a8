package function

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"scission.io/runtime/internal/wasi"
)

// A transport sends requests through the host, which speaks TLS and enforces --allow-host.
type transport struct{ settings *http.Transport }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.roundTrip(request)
	if errors.Is(err, wasi.ErrDenied) {
		port := cmp.Or(request.URL.Port(), map[string]string{"http": "80", "https": "443"}[request.URL.Scheme])
		err = fmt.Errorf("%w; grant it with --allow-host %s", err, net.JoinHostPort(request.URL.Hostname(), port))
	}
	if config := t.settings.TLSClientConfig; errors.As(err, new(wasi.TLSError)) && config != nil && config.InsecureSkipVerify {
		err = fmt.Errorf("%w. Through the operator's proxy, every certificate is verified, even with InsecureSkipVerify", err)
	}
	return response, err
}

func (t transport) roundTrip(request *http.Request) (*http.Response, error) {
	header := request.Header.Clone()
	decompresses := !t.settings.DisableCompression && request.Method != http.MethodHead &&
		header.Get("Accept-Encoding") == "" && header.Get("Range") == ""
	if decompresses {
		header.Set("Accept-Encoding", "gzip")
	}
	call, body, err := t.send(request, header)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}

	waiting, stopWaiting := context.WithCancelCause(request.Context())
	defer stopWaiting(nil)
	finishSending := func() {
		if body != nil {
			if err := upload(call.Body, body, request.ContentLength); err != nil {
				stopWaiting(err)
			}
			request.Body.Close()
		}
		if limit := t.settings.ResponseHeaderTimeout; limit > 0 {
			time.AfterFunc(limit, func() { stopWaiting(headerTimeout{}) })
		}
	}
	if body == nil {
		finishSending()
	} else {
		go finishSending()
	}
	status, header, reader, err := call.Await(wasi.Cancellable{Context: waiting, Cancel: request.Cancel})
	if err != nil {
		return nil, err
	}
	return newResponse(request, status, header, reader, decompresses), nil
}

// send sends the request's head, and returns the body that must follow, if there is one.
func (t transport) send(request *http.Request, header http.Header) (*wasi.Call, io.Reader, error) {
	ctx := wasi.Cancellable{Context: request.Context(), Cancel: request.Cancel}
	if err := cmp.Or(context.Cause(ctx), checkSupported(t.settings, request)); err != nil {
		return nil, nil, err
	}
	reportUnused(t.settings, request)
	method, length := cmp.Or(request.Method, http.MethodGet), request.ContentLength
	var body io.Reader
	if request.Body != nil && request.Body != http.NoBody {
		body = request.Body
	} else if request.Body == nil && length != 0 {
		return nil, nil, fmt.Errorf("http: Request.ContentLength=%d with nil Body", length)
	} else {
		length = 0
	}
	// With these methods, the host sends a body only if its length is known.
	if body != nil && length <= 0 && (method == http.MethodGet || method == http.MethodHead) {
		whole, err := io.ReadAll(body)
		if err != nil {
			return nil, nil, err
		}
		body, length = bytes.NewReader(whole), int64(len(whole))
	}
	delete(header, "Content-Length")
	if length > 0 || body == nil && (method == "POST" || method == "PUT" || method == "PATCH") {
		header.Set("Content-Length", strconv.FormatInt(length, 10))
	}
	if _, has := header["User-Agent"]; !has {
		header.Set("User-Agent", "Go-http-client/1.1")
	} else if header.Get("User-Agent") == "" {
		delete(header, "User-Agent")
	}
	call, err := wasi.Send(ctx, method, request.URL, request.Host, header, body != nil)
	return call, body, err
}

// upload returns an error if the body is at fault. A server that stops reading may still answer.
func upload(to *wasi.Writer, from io.Reader, declared int64) error {
	defer to.Abandon()
	limited := from
	if declared > 0 {
		limited = io.LimitReader(from, declared)
	}
	length, err := io.Copy(to, limited)
	if errors.Is(err, wasi.ErrReaderGone) {
		return nil
	}
	if err == nil && declared > 0 {
		var extra int64
		if extra, err = io.Copy(io.Discard, from); err == nil && length+extra != declared {
			err = fmt.Errorf("http: ContentLength=%d with Body length %d", declared, length+extra)
		}
	}
	if err == nil {
		to.Finish()
	}
	return err
}

func newResponse(request *http.Request, status int, header http.Header, reader *wasi.Reader, decompresses bool) *http.Response {
	length, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	if err != nil {
		length = -1
	}
	isHead := request.Method == http.MethodHead
	if !isHead && !allowsBody(status) {
		length = 0
	}
	response := &http.Response{
		Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header, Body: http.NoBody, ContentLength: length, Request: request,
	}
	if isHead || length == 0 {
		reader.Close()
		return response
	}
	response.Body = closedWhenLost(reader)
	if decompresses && strings.EqualFold(header.Get("Content-Encoding"), "gzip") {
		header.Del("Content-Encoding")
		header.Del("Content-Length")
		response.Body, response.ContentLength, response.Uncompressed = &gunzipped{ReadCloser: response.Body}, -1, true
	}
	return response
}

type headerTimeout struct{}

func (headerTimeout) Error() string     { return "net/http: timeout awaiting response headers" }
func (headerTimeout) Timeout() bool     { return true }
func (headerTimeout) Temporary() bool   { return true }
func (headerTimeout) Is(err error) bool { return err == context.DeadlineExceeded }
