package wasi

const readBytes = 64 << 10

type streamState uint8

const (
	streamOpen streamState = iota
	streamEnded
	streamFailed
)

// stateAfter decodes a stream-error, and releases its handle.
func stateAfter(kind, handle uint32) streamState {
	if tag(kind) != 0 {
		return streamEnded
	}
	dropError(handle)
	return streamFailed
}

// readStream takes what has arrived, without waiting.
func readStream(stream uint32, buffer []byte) (int, streamState) {
	borrow()
	defer release()
	if inputRead(stream, uint64(min(len(buffer), readBytes)), results); tag(results[0]) != 0 {
		return 0, stateAfter(results[1], results[2])
	}
	return copy(buffer, view(results[1], results[2])), streamOpen
}

// writeStream writes as much as there is room for, without waiting.
func writeStream(stream uint32, data []byte) (int, streamState) {
	if outputCheckWrite(stream, results); tag(results[0]) != 0 {
		return 0, stateAfter(results[2], results[3])
	}
	room := int(min(uint64(results[3])<<32|uint64(results[2]), uint64(len(data))))
	if room == 0 {
		return 0, streamOpen
	}
	if outputWrite(stream, &data[0], uint32(room), results); tag(results[0]) != 0 {
		return 0, stateAfter(results[1], results[2])
	}
	return room, streamOpen
}
