package net

import (
	"internal/poll"
	"io"
	"os"
	"runtime"
	"syscall"
	"time"
)

// An endpoint is what the host's sockets and the simulated ones have in common.
type endpoint interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
	SetReadDeadline(time.Time) error
	SetWriteDeadline(time.Time) error
}

// A hostSocket is a TCP connection that the host has made.
type hostSocket interface {
	endpoint
	CloseRead() error
	CloseWrite() error
	SetKeepAlive(bool) error
	SetKeepAliveIdle(time.Duration) error
	SetKeepAliveInterval(time.Duration) error
	SetKeepAliveCount(int) error
	SetReadBuffer(int) error
	SetWriteBuffer(int) error
}

// A netFD has either a host socket or a simulated one.
type netFD struct {
	host hostSocket
	*fakeNetFD

	// Only SyscallConn uses this.
	pfd            poll.FD
	family, sotype int
	isConnected    bool
	net            string
	laddr, raddr   Addr
}

func (fd *netFD) endpoint() endpoint {
	if fd.host != nil {
		return fd.host
	}
	return fd.fakeNetFD
}

func (fd *netFD) Read(buffer []byte) (int, error) {
	count, err := fd.endpoint().Read(buffer)
	runtime.KeepAlive(fd)
	return count, err
}

func (fd *netFD) Write(data []byte) (int, error) {
	count, err := fd.endpoint().Write(data)
	runtime.KeepAlive(fd)
	return count, err
}

func (fd *netFD) Close() error                       { return fd.endpoint().Close() }
func (fd *netFD) SetDeadline(t time.Time) error      { return fd.endpoint().SetDeadline(t) }
func (fd *netFD) SetReadDeadline(t time.Time) error  { return fd.endpoint().SetReadDeadline(t) }
func (fd *netFD) SetWriteDeadline(t time.Time) error { return fd.endpoint().SetWriteDeadline(t) }
func (fd *netFD) accept() (*netFD, error)            { return fd.fakeNetFD.accept(fd.laddr) }

func (fd *netFD) closeRead() error {
	if fd.host != nil {
		return fd.host.CloseRead()
	}
	return fd.fakeNetFD.closeRead()
}

func (fd *netFD) closeWrite() error {
	if fd.host != nil {
		return fd.host.CloseWrite()
	}
	return fd.fakeNetFD.closeWrite()
}

// No file of a function is a socket.
func fileConn(*os.File) (Conn, error)             { return nil, syscall.ENOTSOCK }
func fileListener(*os.File) (Listener, error)     { return nil, syscall.ENOTSOCK }
func filePacketConn(*os.File) (PacketConn, error) { return nil, syscall.ENOTSOCK }
