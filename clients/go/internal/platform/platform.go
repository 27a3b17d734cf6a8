// Package platform sends requests to Scission, and turns its refusals into errors.
package platform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// The kinds of error that both packages export.
var (
	ErrInvalid     = errors.New("an argument is not allowed")
	ErrNotFound    = errors.New("not found")
	ErrQuota       = errors.New("over a quota")
	ErrUnavailable = errors.New("the store is unavailable")
)

// Characters, for IsMadeOf.
const (
	Digits        = "0123456789"
	SmallLetters  = "abcdefghijklmnopqrstuvwxyz"
	Alphanumerics = Digits + SmallLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// An answer that is not one of the platform's errors is quoted up to this length.
const mostQuoted = 200

// This transport has no Proxy, so it ignores the proxy variables. In a container, it keeps a connection to the sidecar
// for each of the requests that an instance usually takes at once.
var transport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 100, IdleConnTimeout: 10 * time.Second}

// An Error describes a failure. Use errors.Is to tell its kind.
type Error struct {
	// Status is the HTTP status of the platform's answer, or 0 if there was none.
	Status int
	// Code is the platform's name for the failure, such as quota_keys or QueueFull.
	Code    string
	Message string

	kind error
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.kind }

// Errorf returns an Error of a kind, for a failure that the platform did not report.
func Errorf(kind error, format string, values ...any) *Error {
	return &Error{Message: fmt.Sprintf(format, values...), kind: kind}
}

// A Request is for the platform.
type Request struct {
	// Action completes "cannot …" in errors.
	Action      string
	Method, URL string
	// Host is needed only if it differs from the URL's.
	Host   string
	Header http.Header
	Body   []byte
}

// An Answer is a whole response.
type Answer struct {
	Status int
	Header http.Header
	Body   []byte

	action string
}

// Send returns the answer, whatever its status. It follows no redirect.
func (r Request) Send(ctx context.Context) (*Answer, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, Errorf(ErrInvalid, "cannot %s: %v", r.Action, err)
	}
	request.Host = cmp.Or(r.Host, request.Host)
	for name, values := range r.Header {
		// The transport would refuse these too, but with errors that look like a failed connection.
		if !IsMadeOf(name, Alphanumerics+"!#$%&'*+-.^_`|~") {
			return nil, Errorf(ErrInvalid, "cannot %s: %q is not a header's name", r.Action, name)
		}
		for _, value := range values {
			if strings.ContainsFunc(value, isControl) {
				return nil, Errorf(ErrInvalid, "cannot %s: the header %q has a control character", r.Action, name)
			}
			request.Header.Add(name, value)
		}
	}
	response, err := transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		answer := &Answer{Status: response.StatusCode, Header: response.Header, action: r.Action}
		if answer.Body, err = io.ReadAll(response.Body); err == nil {
			return answer, nil
		}
	}
	return nil, Errorf(errors.Join(ErrUnavailable, err, ctx.Err()), "cannot %s: %s did not answer: %v", r.Action, request.URL.Host, err)
}

// Duration writes a length of time for a header, where the "µs" of Duration.String is not allowed.
func Duration(length time.Duration) string {
	return strings.Replace(length.String(), "µ", "u", 1)
}

// IsMadeOf reports whether the text is not empty, and has only these characters.
func IsMadeOf(text, characters string) bool {
	return text != "" && strings.Trim(text, characters) == ""
}

func isControl(character rune) bool {
	return character < ' ' && character != '\t' || character == 0x7f
}

// Refusal describes an answer that the caller did not expect. It has the given kind, unless the status means a quota or
// an outage.
func (a *Answer) Refusal(kind error) *Error {
	// The state API uses the first two names, and the router uses the others.
	var fields struct{ Error, Code, Message, Reason string }
	_ = json.Unmarshal(a.Body, &fields)
	switch a.Status {
	case http.StatusRequestEntityTooLarge, http.StatusTooManyRequests:
		kind = ErrQuota
	case http.StatusServiceUnavailable:
		kind = ErrUnavailable
	}
	cause := cmp.Or(fields.Error, fields.Message, fmt.Sprintf("the answer was %d %.*q", a.Status, mostQuoted, a.Body))
	return &Error{a.Status, cmp.Or(fields.Code, fields.Reason), fmt.Sprintf("cannot %s: %s", a.action, cause), kind}
}

// Decode parses the answer's JSON.
func (a *Answer) Decode(into any) error {
	if json.Unmarshal(a.Body, into) != nil {
		return a.Refusal(nil)
	}
	return nil
}
