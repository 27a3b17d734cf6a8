package wasi

import (
	"cmp"
	"io"
	"math"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// The cases of WIT's shutdown-type.
const (
	shutdownReceive = iota
	shutdownSend
	shutdownBoth
)

var connections int

// Connections returns how many sockets are open.
func Connections() int {
	return connections
}

// A Socket is a TCP connection. Package net wraps it, and expects the errors of Linux.
type Socket struct {
	handle        uint32
	input, output direction
	isClosed      bool
}

type direction struct {
	// The mutex is held for a whole read or write.
	sync.Mutex
	waiter
	stream   uint32
	deadline time.Time
}

// obstacle returns why the direction cannot be used now.
func (s *Socket) obstacle(d *direction) error {
	if s.isClosed {
		return net.ErrClosed
	}
	if !d.deadline.IsZero() && time.Until(d.deadline) <= 0 {
		return os.ErrDeadlineExceeded
	}
	return nil
}

func (s *Socket) Read(buffer []byte) (int, error) {
	s.input.Lock()
	defer s.input.Unlock()
	for {
		if err := s.obstacle(&s.input); err != nil || len(buffer) == 0 {
			return 0, err
		}
		switch count, state := readStream(s.input.stream, buffer); {
		case state == streamEnded:
			return 0, io.EOF
		case state == streamFailed:
			return 0, os.NewSyscallError("read", syscall.ECONNRESET)
		case count > 0:
			return count, nil
		}
		s.input.waitUntil(s.input.deadline, inputSubscribe(s.input.stream))
	}
}

func (s *Socket) Write(data []byte) (int, error) {
	s.output.Lock()
	defer s.output.Unlock()
	for written := 0; ; {
		if err := s.obstacle(&s.output); err != nil || len(data) == 0 {
			return written, err
		}
		count, state := writeStream(s.output.stream, data[written:])
		switch written += count; {
		case state == streamEnded:
			return written, os.NewSyscallError("write", syscall.EPIPE)
		case state == streamFailed:
			return written, os.NewSyscallError("write", syscall.ECONNRESET)
		case written == len(data):
			return written, nil
		case count == 0:
			s.output.waitUntil(s.output.deadline, outputSubscribe(s.output.stream))
		}
	}
}

func (s *Socket) Close() error {
	if s.isClosed {
		return net.ErrClosed
	}
	s.isClosed = true
	connections--
	s.input.wake()
	s.output.wake()
	socketShutdown(s.handle, shutdownBoth, results)
	dropInput(s.input.stream)
	// The host may still hold bytes for a slow peer. Dropping the stream then would block every goroutine.
	flushed := outputSubscribe(s.output.stream)
	if pollableReady(flushed) != 0 {
		dropPollable(flushed)
		s.drop()
	} else {
		go func() {
			new(waiter).waitUntil(time.Time{}, flushed)
			s.drop()
		}()
	}
	return nil
}

func (s *Socket) drop() {
	dropOutput(s.output.stream)
	dropSocket(s.handle)
}

func (s *Socket) SetDeadline(deadline time.Time) error {
	return cmp.Or(s.SetReadDeadline(deadline), s.SetWriteDeadline(deadline))
}

func (s *Socket) SetReadDeadline(deadline time.Time) error {
	return s.setDeadline(&s.input, deadline)
}

func (s *Socket) SetWriteDeadline(deadline time.Time) error {
	return s.setDeadline(&s.output, deadline)
}

func (s *Socket) setDeadline(d *direction, deadline time.Time) error {
	if s.isClosed {
		return net.ErrClosed
	}
	d.deadline = deadline
	d.wake()
	return nil
}

// control makes a call that returns only an error, which it reports under the name of Linux's system call.
func (s *Socket) control(name string, call func()) error {
	if s.isClosed {
		return net.ErrClosed
	}
	call()
	return os.NewSyscallError(name, socketError(1))
}

func (s *Socket) CloseRead() error {
	defer s.input.wake()
	return s.control("shutdown", func() { socketShutdown(s.handle, shutdownReceive, results) })
}

func (s *Socket) CloseWrite() error {
	defer s.output.wake()
	return s.control("shutdown", func() { socketShutdown(s.handle, shutdownSend, results) })
}

func (s *Socket) SetKeepAlive(isEnabled bool) error {
	return s.control("setsockopt", func() { socketSetKeepAlive(s.handle, flag(isEnabled), results) })
}

func (s *Socket) SetKeepAliveIdle(idle time.Duration) error {
	return s.control("setsockopt", func() { socketSetKeepAliveIdle(s.handle, uint64(idle), results) })
}

func (s *Socket) SetKeepAliveInterval(interval time.Duration) error {
	return s.control("setsockopt", func() { socketSetKeepAliveInterval(s.handle, uint64(interval), results) })
}

func (s *Socket) SetKeepAliveCount(count int) error {
	return s.control("setsockopt", func() { socketSetKeepAliveCount(s.handle, uint32(min(count, math.MaxInt32)), results) })
}

// SetReadBuffer takes zero for the smallest size, as Linux does. So does SetWriteBuffer.
func (s *Socket) SetReadBuffer(bytes int) error {
	return s.control("setsockopt", func() { socketSetReceiveBuffer(s.handle, uint64(max(bytes, 1)), results) })
}

func (s *Socket) SetWriteBuffer(bytes int) error {
	return s.control("setsockopt", func() { socketSetSendBuffer(s.handle, uint64(max(bytes, 1)), results) })
}
