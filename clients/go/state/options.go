package state

import (
	"net/http"
	"net/url"
	"strconv"
	"time"

	"scission.io/client/internal/platform"
)

// A PutOption is a [TTL], an [IfVersion] or a [Metadata].
type PutOption interface{ addTo(http.Header) }

// TTL makes the key expire after this long, or never if it is 0. The default is the function's --state-ttl.
type TTL time.Duration

// IfVersion makes a write fail with [ErrVersionConflict] unless the key has this version. A missing key has version 0.
type IfVersion uint64

// Metadata is text of up to 1024 bytes, which is stored with the value.
type Metadata string

func (ttl TTL) addTo(header http.Header) {
	header.Set("X-Fission-State-TTL", platform.Duration(time.Duration(ttl)))
}

func (version IfVersion) addTo(header http.Header) {
	header.Set("If-Match", strconv.FormatUint(uint64(version), 10))
}

func (metadata Metadata) addTo(header http.Header) {
	if metadata != "" {
		header.Set(metadataHeader, url.PathEscape(string(metadata)))
	}
}

func headerOf[Option PutOption](options []Option) http.Header {
	header := http.Header{}
	for _, option := range options {
		option.addTo(header)
	}
	return header
}
