// Package queues makes asynchronous calls and publishes to built-in topics, in the function's own namespace. It is safe
// for concurrent use.
package queues

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"time"

	"scission.io/client/internal/platform"
)

const router = "router.fission"

// A container reaches every internal name through its sidecar. The sandbox knows those names itself.
var sidecar = "127.0.0.1:8879"

// An Error has the platform's HTTP status and code for a failure. Use [errors.As] to get it.
type Error = platform.Error

// Use [errors.Is] to tell these kinds of error apart.
var (
	// ErrNotAccepted means that a call or a message was not queued, as when its function is missing or lacks --async.
	ErrNotAccepted = errors.New("not queued")
	// ErrNotFound means that the namespace has no record of an invocation.
	ErrNotFound = platform.ErrNotFound
	// ErrQuota means that the body is too large, or that the namespace's queues are full.
	ErrQuota = platform.ErrQuota
	// ErrInvalid means that a name or another argument is not allowed.
	ErrInvalid = platform.ErrInvalid
	// ErrUnavailable means that the store did not answer. The call or message may or may not have been queued.
	ErrUnavailable = platform.ErrUnavailable
)

// A Request is what a function is called with. Every field is optional.
type Request struct {
	// Method is POST by default.
	Method string
	// Path is "/" by default. It is percent-encoded, and may have a query.
	Path   string
	Header http.Header
	Body   []byte
	// Delay is the wait before the first attempt.
	Delay time.Duration
	// While a call with this DedupKey is queued or running, [Call] returns its id and queues nothing.
	DedupKey string
}

// A Message is published to a topic.
type Message struct {
	// Header can have Content-Type, and names that start with X- but not X-Fission- or X-Forwarded-.
	Header http.Header
	Body   []byte
}

// Call queues a request to a function that has --async, and returns the invocation's id once it is stored.
func Call(ctx context.Context, function string, request Request) (id string, err error) {
	path := cmp.Or(request.Path, "/")
	switch {
	case !platform.IsMadeOf(function, platform.SmallLetters+platform.Digits+"-") || len(function) > 63 || strings.Trim(function, "-") != function:
		return "", platform.Errorf(ErrInvalid, "%q is not a function's name, which has lower-case letters, digits and hyphens", function)
	case path[0] != '/' || !platform.IsMadeOf(path, platform.Alphanumerics+"!$%&'()*+,-./:;=?@[]_~"):
		return "", platform.Errorf(ErrInvalid, "the path %q must start with a slash, and be percent-encoded", path)
	case request.Delay < 0:
		return "", platform.Errorf(ErrInvalid, "the delay must be zero or more, not %s", request.Delay)
	}
	header := http.Header{}
	for name, values := range request.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	header.Del("Host")
	header.Set("X-Fission-Invoke-Mode", "async")
	// With a delay, even of zero, a function that lacks --async is refused. With none, it would run at once.
	header.Set("X-Fission-Invoke-Delay", platform.Duration(request.Delay))
	if request.DedupKey != "" {
		header.Set("X-Fission-Dedup-Key", request.DedupKey)
	}
	action := "queue a call to " + function
	answer, err := send(ctx, platform.Request{
		Action: action, Method: cmp.Or(request.Method, http.MethodPost), Host: function + ".function.internal", URL: path,
		Header: header, Body: request.Body,
	})
	if err != nil {
		return "", err
	}
	if id := answer.Header.Get("X-Fission-Invocation-Id"); answer.Status == http.StatusAccepted && id != "" {
		return id, nil
	}
	if answer.Status < http.StatusBadRequest {
		failure := platform.Errorf(ErrNotAccepted, "cannot %s: it ran at once and answered %d, with no invocation id; give it --async", action, answer.Status)
		failure.Status = answer.Status
		return "", failure
	}
	return "", answer.Refusal(ErrNotAccepted)
}

// Publish stores a message for each of a built-in topic's triggers, and returns their invocations' ids.
func Publish(ctx context.Context, topic string, message Message) (ids []string, err error) {
	if !platform.IsMadeOf(topic, platform.Alphanumerics+"._-") || len(topic) > 249 || topic == "." || topic == ".." {
		return nil, platform.Errorf(ErrInvalid, "%q is not a topic's name, which has letters, digits, dots, hyphens and underscores", topic)
	}
	for name := range message.Header {
		if !isMessageHeader(strings.ToLower(name)) {
			return nil, platform.Errorf(ErrInvalid, "a message cannot have the header %q; use Content-Type, "+
				"or a name that starts with X- but not X-Fission- or X-Forwarded-", name)
		}
	}
	answer, err := send(ctx, platform.Request{
		Action: "publish to " + topic, Method: http.MethodPost, Host: router, URL: "/fission-topic/" + topic,
		Header: message.Header, Body: message.Body,
	})
	if err != nil {
		return nil, err
	}
	var published struct{ Invocations []string }
	if answer.Status != http.StatusAccepted || answer.Decode(&published) != nil || published.Invocations == nil {
		return nil, answer.Refusal(ErrNotAccepted)
	}
	return published.Invocations, nil
}

func isMessageHeader(name string) bool {
	isReserved := strings.HasPrefix(name, "x-fission-") || strings.HasPrefix(name, "x-forwarded-")
	return name == "content-type" || strings.HasPrefix(name, "x-") && !isReserved
}

// send takes a request whose URL is relative to its Host.
func send(ctx context.Context, request platform.Request) (*platform.Answer, error) {
	address := sidecar
	if runtime.GOOS == "wasip1" {
		address = request.Host
	}
	request.URL = "http://" + address + request.URL
	return request.Send(ctx)
}
