// On WASI, package net simulates a network inside the process. That still serves the function's own listeners, and the
// host makes every other TCP connection.

package net

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"runtime"
	"syscall"
	_ "unsafe" // for go:linkname
)

var (
	errOnlyTCP      = errors.New("a function reaches other programs only by TCP; it has no UDP or Unix sockets")
	errLocalAddress = errors.New("a function cannot choose its local address; leave LocalAddr unset")
)

// hostConnect is in scission.io/runtime/internal/wasi. It returns a hostSocket.
//
//go:linkname hostConnect
func hostConnect(ctx context.Context, remote netip.AddrPort) (socket any, local netip.AddrPort, err error)

// dialledKey holds the address that a Dialer was given, before its name was resolved.
type dialledKey struct{}

// notAllowedError holds the HOST:PORT that the function has no grant for.
type notAllowedError string

func notAllowed(ctx context.Context, fallback string) error {
	if dialled, exists := ctx.Value(dialledKey{}).(string); exists {
		return notAllowedError(dialled)
	}
	return notAllowedError(fallback)
}

func (e notAllowedError) Error() string {
	return "the destination is not an allowed host; grant it with --allow-host " + string(e)
}

func (notAllowedError) Unwrap() error { return syscall.EACCES }

type controlFunc = func(context.Context, string, string, syscall.RawConn) error

func socket(ctx context.Context, net string, family, sotype, proto int, ipv6only bool, laddr, raddr sockaddr, control controlFunc) (*netFD, error) {
	remote, isTCP := raddr.(*TCPAddr)
	if !isTCP {
		if raddr == nil {
			warnOfListener(laddr)
		}
		return simulatedSocket(ctx, net, family, sotype, proto, ipv6only, laddr, raddr, control)
	}
	fd := &netFD{family: family, sotype: sotype, net: net}
	// Dialers use Control to check the address. Its descriptor is not a real one.
	if fd.pfd.Sysfd = -1; control != nil {
		network := "tcp6"
		if family == syscall.AF_INET {
			network = "tcp4"
		}
		if err := control(ctx, network, remote.String(), newRawConn(fd)); err != nil {
			return nil, err
		}
	}
	if _, isOwn := sockets.Load(fakeAddr(remote)); isOwn {
		return simulatedSocket(ctx, net, family, sotype, proto, ipv6only, laddr, raddr, nil)
	}
	if local, _ := laddr.(*TCPAddr); local != nil && (local.Port != 0 || !local.isWildcard()) {
		return nil, errLocalAddress
	}
	if err := fd.connect(ctx, remote); err != nil {
		return nil, err
	}
	return fd, nil
}

func (fd *netFD) connect(ctx context.Context, remote *TCPAddr) error {
	if _, err := remote.sockaddr(fd.family); err != nil {
		return err
	}
	target := netip.AddrPortFrom(remote.AddrPort().Addr().Unmap(), uint16(remote.Port))
	socket, local, err := hostConnect(ctx, target)
	if errno, isErrno := err.(syscall.Errno); errno == syscall.EACCES {
		return notAllowed(ctx, remote.String())
	} else if isErrno {
		return os.NewSyscallError("connect", errno)
	} else if err != nil {
		return mapErr(ctx.Err())
	}
	fd.host, fd.isConnected = socket.(hostSocket), true
	fd.laddr, fd.raddr = TCPAddrFromAddrPort(local), TCPAddrFromAddrPort(target)
	runtime.AddCleanup(fd, func(socket hostSocket) { socket.Close() }, fd.host)
	return nil
}
