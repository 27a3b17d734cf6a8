// This file takes the place of the standard library's, which knows no zones and ignores TZ.

package time

import (
	"internal/stringslite"
	"syscall"
	_ "unsafe" // for go:linkname
)

// A source with this name is read by loadTzinfoFromTzdata.
var platformZoneSources = []string{"tzdata"}

// hostZoneFile is in scission.io/runtime/internal/wasi. It returns nil for an unknown zone.
//
//go:linkname hostZoneFile
func hostZoneFile(name string) []byte

func init() {
	loadTzinfoFromTzdata = func(_, name string) ([]byte, error) {
		if file := hostZoneFile(name); file != nil {
			return file, nil
		}
		return nil, syscall.ENOENT
	}
}

// initLocal reads TZ as Go does on Linux, on a machine whose own zone is UTC.
func initLocal() {
	value, isSet := syscall.Getenv("TZ")
	if !isSet || value == "/etc/localtime" || value == ":/etc/localtime" {
		localLoc.name = "Local"
		return
	}
	value = stringslite.TrimPrefix(value, ":")
	name, sources := stringslite.TrimPrefix(value, "/usr/share/zoneinfo/"), platformZoneSources
	if stringslite.HasPrefix(name, "/") {
		sources = []string{""}
	}
	if zone, err := loadLocation(name, sources); err == nil {
		localLoc = *zone
		localLoc.name = value
	} else {
		localLoc.name = "UTC"
	}
}
