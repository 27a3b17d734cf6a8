package wasi

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/url"
	"strings"
	_ "unsafe" // for go:linkname
)

//go:wasmimport scission:runtime/tls@1.0.0 system-roots
func systemRoots(out *result)

//go:wasmimport scission:runtime/tls@1.0.0 report-unverified
func tlsReportUnverified(name string)

//go:wasmimport scission:runtime/http-client@1.0.0 tls-failure
func clientTLSFailure(host string, out *result)

//go:wasmimport scission:runtime/http-client@1.0.0 is-direct
func clientIsDirect(url string) uint32

//go:linkname roots crypto/x509.hostRoots
func roots() (certificates [][]byte) {
	borrow()
	defer release()
	systemRoots(results)
	for _, der := range listOf[span](results[0], results[1]) {
		certificates = append(certificates, bytes.Clone(view(der.address, der.length)))
	}
	return certificates
}

//go:linkname reportUnverified crypto/tls.hostReportUnverified
func reportUnverified(name string) {
	name = strings.ToValidUTF8(name, "?")
	announceCurrentExchange()
	tlsReportUnverified(name)
}

// IsDirect says whether a socket reaches what the host would, which it does not for a function's name or through a proxy.
func IsDirect(target *url.URL) bool {
	return clientIsDirect(strings.ToValidUTF8(target.Scheme+"://"+target.Host+"/", "?")) != 0
}

// A TLSError says why the host's handshake with a server failed.
type TLSError struct{ error }

func (e TLSError) Unwrap() error { return e.error }

// tlsFailure gives the host's reason the type that Go's own handshake would.
func tlsFailure(host string) error {
	const unknownIssuer, untrustedRoot, badCertificate = 1, 3, 8
	borrow()
	defer release()
	if clientTLSFailure(host, results); tag(results[0]) == 0 {
		return TLSError{fmt.Errorf("tls: the handshake with %s failed; the log says why", host)}
	}
	kind, message := tag(results[1]), span{results[2], results[3]}
	switch {
	case kind >= unknownIssuer && kind <= untrustedRoot:
		return TLSError{&tls.CertificateVerificationError{Err: x509.UnknownAuthorityError{}}}
	case kind > untrustedRoot && kind <= badCertificate:
		return TLSError{&tls.CertificateVerificationError{Err: fmt.Errorf("x509: %s", message)}}
	}
	return TLSError{fmt.Errorf("tls: %s", message)}
}
