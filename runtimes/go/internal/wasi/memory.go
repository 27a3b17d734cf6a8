// Package wasi binds the parts of WASI that a function needs, by the canonical ABI. Generated
// bindings allocate on Go's heap while the host is calling back, which the collector does not survive.
package wasi

import "unsafe"

// Room for the adapter's own state, and for the largest headers that the host accepts.
const arenaBytes = 2 << 20

// The host writes strings and lists into the arena. They are copied out, and the space is reused.
var (
	arena [arenaBytes / 8]uint64
	used  uint32
	// What was allocated outside any borrow, such as the adapter's state, is never reused.
	reserved uint32
	// The number of results still being copied out, all by one goroutine.
	borrowers int
)

//go:wasmexport cabi_realloc
//go:nosplit
func allocate(_, _, _, size uint32) unsafe.Pointer {
	start := used
	used += (size + 7) / 8
	return unsafe.Pointer(&arena[:used+1][start])
}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// borrow keeps the goroutine running until release, so it must not block meanwhile. Copying allocates, which could otherwise
// park it for the collector while other goroutines filled the arena.
func borrow() {
	procPin()
	if borrowers++; borrowers == 1 {
		reserved = used
	}
}

func release() {
	if borrowers--; borrowers == 0 {
		used = reserved
	}
	procUnpin()
}

// A result is where the host writes what a call returns.
type result = [14]uint32

// results never moves, and is read before any other call can be made. The linker sets it, because a package that imports
// only net or crypto/x509 may call in before this one is initialised.
var (
	resultSpace [7]uint64
	results     = (*result)(unsafe.Pointer(&resultSpace))
)

func resultBytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(results)), unsafe.Sizeof(*results))
}

func flag(isSet bool) uint32 {
	if isSet {
		return 1
	}
	return 0
}

// tag reads the discriminant that starts a word.
func tag(word uint32) uint8 {
	return uint8(word)
}

// view returns what the host left in the arena.
func view(address, length uint32) []byte {
	if length == 0 {
		return nil
	}
	start := unsafe.Pointer(&arena)
	return unsafe.Slice((*byte)(unsafe.Add(start, uintptr(address)-uintptr(start))), length)
}

// listOf is view for a list of anything but bytes.
func listOf[T any](address, count uint32) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(view(address, count)))), count)
}

// A span is a string as the canonical ABI lays it out. The collector does not see what it points to.
type span struct{ address, length uint32 }

func (s span) String() string {
	return string(view(s.address, s.length))
}

// appendSpan copies text to a buffer that has room for it, and that outlives the call.
func appendSpan(buffer []byte, text string) ([]byte, span) {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(buffer))) + uintptr(len(buffer))
	return append(buffer, text...), span{uint32(address), uint32(len(text))}
}

// escaped keeps what a span points to off the stack, which can move.
var escaped []byte

func pinnedBuffer(size int) []byte {
	escaped = make([]byte, 0, size+1)
	return escaped
}
