package wasi

import (
	"bytes"
	"unicode/utf8"
	_ "unsafe" // for go:linkname
)

//go:wasmimport scission:runtime/zones@1.0.0 tzif
func tzif(name string, out *result)

var zoneResult result

// zoneFile serves package time. Another package's initialiser may call it before this package's have run, so it must
// use no variable that they set.
//
//go:linkname zoneFile time.hostZoneFile
func zoneFile(name string) []byte {
	if !utf8.ValidString(name) {
		return nil
	}
	borrow()
	defer release()
	if tzif(name, &zoneResult); tag(zoneResult[0]) == 0 {
		return nil
	}
	return bytes.Clone(view(zoneResult[1], zoneResult[2]))
}
