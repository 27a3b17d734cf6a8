// Package early asks for the system's roots as it loads, which may be before the runtime's own packages have.
package early

import "crypto/x509"

var Roots, Err = x509.SystemCertPool()
