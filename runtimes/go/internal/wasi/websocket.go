// An exchange as a connection, with the errors that a socket has on Linux.

package wasi

import (
	"context"
	"io"
	"net"
	"os"
	"syscall"
)

// A WebSocket carries a connection's bytes once its exchange has been answered with 101. The program does the framing.
type WebSocket struct{ *Exchange }

// Read waits for the 101 too, as the peer sends nothing before that.
func (w WebSocket) Read(buffer []byte) (int, error) {
	w.input.Lock()
	defer w.input.Unlock()
	for !w.isUpgraded {
		if w.hasEnded {
			return 0, io.EOF
		}
		if err := w.input.wait(context.Background()); err != nil {
			return 0, err
		}
	}
	if w.input.isLate() {
		return 0, os.ErrDeadlineExceeded
	}
	count, err := w.read(context.Background(), buffer)
	if err == io.ErrUnexpectedEOF {
		err = os.NewSyscallError("read", syscall.ECONNRESET)
	}
	return count, err
}

func (w WebSocket) Write(data []byte) (int, error) {
	count, err := w.write(context.Background(), data)
	if err == ErrReaderGone {
		err = os.NewSyscallError("write", syscall.EPIPE)
	}
	return count, err
}

// Close also ends any read or write that is waiting.
func (w WebSocket) Close() {
	w.unread, w.inputEnd = nil, net.ErrClosed
	w.Finish()
}
