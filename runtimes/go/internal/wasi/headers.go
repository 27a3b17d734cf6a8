package wasi

import (
	"errors"
	"net/http"
	"runtime"
	"strings"
	"unsafe"
)

type entry struct{ name, value span }

// Canonical header names are cached, because the router's come with every request. The cache is bounded, because a
// caller can send any number of different names.
const mostSpellings = 256

var spellings = map[string]string{}

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// takeHeader reads fields, and drops them.
func takeHeader(fields uint32) http.Header {
	borrow()
	defer release()
	fieldsEntries(fields, results)
	address, count := results[0], results[1]
	dropFields(fields)
	entries := listOf[entry](address, count)
	header, values := make(http.Header, count), make([]string, count)
	for index, entry := range entries {
		name := view(entry.name.address, entry.name.length)
		values[index] = entry.value.String()
		addField(header, unsafe.String(unsafe.SliceData(name), len(name)), values[index:])
	}
	return header
}

// addField adds the first of the values, and shares the slice's memory to spare an allocation. It does not keep the name.
func addField(header http.Header, name string, values []string) {
	canonical, known := spellings[name]
	if !known {
		name = strings.Clone(name)
		if canonical = http.CanonicalHeaderKey(name); len(spellings) < mostSpellings {
			// Growing the map allocates, which could otherwise let another request read it in the middle of the write.
			procPin()
			spellings[name] = canonical
			procUnpin()
		}
	}
	if earlier, repeats := header[canonical]; repeats {
		header[canonical] = append(earlier, values[0])
	} else {
		header[canonical] = values[:1:1]
	}
}

// belongsToConnection says whether the host manages a header itself.
func belongsToConnection(name string) bool {
	switch http.CanonicalHeaderKey(name) {
	case "Connection", "Host", "Http2-Settings", "Keep-Alive", "Transfer-Encoding", "Upgrade",
		"Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Trailer":
		return true
	}
	return strings.HasPrefix(name, http.TrailerPrefix)
}

// toEntries adds a Host field only if host is not empty. The entries point into the buffer, which must be kept alive.
func toEntries(header http.Header, host string) (buffer []byte, entries []entry) {
	size, count := len("host")+len(host), 0
	for name, values := range header {
		for _, value := range values {
			size, count = size+len(name)+len(value), count+1
		}
	}
	buffer, entries = pinnedBuffer(size), make([]entry, 0, count+1)
	add := func(name, value string) {
		var added entry
		buffer, added.name = appendSpan(buffer, name)
		buffer, added.value = appendSpan(buffer, value)
		entries = append(entries, added)
	}
	if host != "" {
		add("host", host)
	}
	for name, values := range header {
		if belongsToConnection(name) {
			continue
		}
		for _, value := range values {
			if strings.ContainsAny(value, "\r\n") {
				value = oneLine.Replace(value)
			}
			add(name, strings.TrimSpace(value))
		}
	}
	return buffer, entries
}

func toFields(header http.Header, host string) (uint32, error) {
	buffer, entries := toEntries(header, host)
	fieldsFromList(unsafe.Pointer(unsafe.SliceData(entries)), uint32(len(entries)), results)
	runtime.KeepAlive(buffer)
	if tag(results[0]) != 0 {
		return 0, errors.New("a header has an invalid name or value")
	}
	return results[1], nil
}
