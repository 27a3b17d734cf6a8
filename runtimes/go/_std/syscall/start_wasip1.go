// Settings that must be in place before any other package is initialised. The builder has the linker set them.

package syscall

import _ "unsafe" // for go:linkname

var (
	// startDirectory is relative to the top of the package.
	startDirectory string
	defaultPort    string
)

// hasDefaultPort is read by scission.io/runtime/function.
//
//go:linkname hasDefaultPort
var hasDefaultPort bool

// Files are initialised in the order of their names, so fs_wasip1.go has found the package by now.
func init() {
	if startDirectory != "" {
		_ = Chdir(startDirectory)
	}
	if _, isSet := Getenv("PORT"); !isSet && defaultPort != "" {
		_ = Setenv("PORT", defaultPort)
		hasDefaultPort = true
	}
}
