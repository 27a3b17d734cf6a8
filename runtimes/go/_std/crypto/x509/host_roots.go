package x509

import (
	"crypto/sha256"
	"os"
	"sync"
	_ "unsafe" // for go:linkname

	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/cryptobyte/asn1"
)

// hostRoots is in scission.io/runtime/internal/wasi. It returns certificates in DER.
//
//go:linkname hostRoots
func hostRoots() [][]byte

// addHostRoots adds the server's authorities. Each is parsed only when a chain names it, which keeps a first handshake quick.
func (s *CertPool) addHostRoots() {
	// Linux keeps them both in a file and in a directory, so there too they are trusted unless both are overridden.
	if os.Getenv(certFileEnv) != "" && os.Getenv(certDirEnv) != "" {
		return
	}
	for _, der := range hostRoots() {
		if subject, isValid := rawSubjectOf(der); isValid {
			parse := sync.OnceValues(func() (*Certificate, error) { return ParseCertificate(der) })
			s.addCertFunc(sha256.Sum224(der), string(subject), parse, nil)
		}
	}
}

// rawSubjectOf skips the version, serial number, algorithm, issuer and validity of RFC 5280's TBSCertificate.
func rawSubjectOf(der cryptobyte.String) (subject cryptobyte.String, isValid bool) {
	isValid = der.ReadASN1(&der, asn1.SEQUENCE) && der.ReadASN1(&der, asn1.SEQUENCE) &&
		der.SkipOptionalASN1(asn1.Tag(0).Constructed().ContextSpecific()) && der.SkipASN1(asn1.INTEGER) &&
		der.SkipASN1(asn1.SEQUENCE) && der.SkipASN1(asn1.SEQUENCE) && der.SkipASN1(asn1.SEQUENCE) &&
		der.ReadASN1Element(&subject, asn1.SEQUENCE)
	return subject, isValid
}
