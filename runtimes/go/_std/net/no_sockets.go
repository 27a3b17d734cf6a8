package net

import "errors"

// On WASI, package net simulates a network inside the process. This error replaces its answers for all other addresses,
// which would look like a server that is down.
var errNoSockets = errors.New("a function has no sockets; it can only make HTTP requests, " +
	"through http.DefaultTransport itself or a client that has no Transport")
