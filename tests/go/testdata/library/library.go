// Package library replaces the default transport as it loads, as tracing libraries do.
package library

import (
	"net/http"

	_ "example.test/library/early"
)

type Wrapper struct{ http.RoundTripper }

func init() {
	http.DefaultTransport = Wrapper{http.DefaultTransport}
}
