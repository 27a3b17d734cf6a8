package state

import (
	"errors"
	"net/http"

	"scission.io/client/internal/platform"
)

// An Error has the platform's HTTP status and code for a failure. Use [errors.As] to get it.
type Error = platform.Error

// Use [errors.Is] to tell these kinds of error apart.
var (
	// ErrNotFound means that the key is missing, or has expired.
	ErrNotFound = platform.ErrNotFound
	// ErrNoKeyspace means that the function was not given --state.
	ErrNoKeyspace = errors.New("the function has no keyspace")
	// ErrVersionConflict means that the key does not have the expected version, so nothing was written.
	ErrVersionConflict = errors.New("the key has another version")
	// ErrNotANumber means that an increment met a value that is not a whole number, or would overflow.
	ErrNotANumber = errors.New("the value is not a whole number")
	// ErrQuota means that the value is too large, or that the keyspace or the namespace is full.
	ErrQuota = platform.ErrQuota
	// ErrInvalid means that the key or an option is not allowed.
	ErrInvalid = platform.ErrInvalid
	// ErrUnavailable means that the store did not answer. A write may or may not have happened.
	ErrUnavailable = platform.ErrUnavailable
)

var kinds = map[int]error{
	http.StatusBadRequest:         ErrInvalid,
	http.StatusForbidden:          ErrNoKeyspace,
	http.StatusNotFound:           ErrNotFound,
	http.StatusConflict:           ErrNotANumber,
	http.StatusPreconditionFailed: ErrVersionConflict,
}
