package net

import (
	"cmp"
	"syscall"
	"time"
)

func setReadBuffer(fd *netFD, bytes int) error {
	if fd.host == nil {
		return fd.fakeNetFD.setReadBuffer(bytes)
	}
	return fd.host.SetReadBuffer(bytes)
}

func setWriteBuffer(fd *netFD, bytes int) error {
	if fd.host == nil {
		return fd.fakeNetFD.setWriteBuffer(bytes)
	}
	return fd.host.SetWriteBuffer(bytes)
}

// The host's sockets always linger in the background, which is what a negative time asks for.
func setLinger(fd *netFD, seconds int) error {
	if fd.host == nil {
		return fd.fakeNetFD.setLinger(seconds)
	}
	if seconds >= 0 {
		return syscall.ENOPROTOOPT
	}
	return nil
}

// WASI leaves this to the host. It changes only when bytes are sent, and drivers give up if it fails.
func setNoDelay(*netFD, bool) error {
	return nil
}

// A simulated socket cannot lose its peer, so it ignores the settings of keep-alive.
func setKeepAlive(fd *netFD, isEnabled bool) error {
	if fd.host == nil {
		return nil
	}
	return fd.host.SetKeepAlive(isEnabled)
}

// Here and below, zero means Go's default, and a negative value leaves the setting as it is.
func setKeepAliveIdle(fd *netFD, idle time.Duration) error {
	if fd.host == nil || idle < 0 {
		return nil
	}
	return fd.host.SetKeepAliveIdle(cmp.Or(idle, defaultTCPKeepAliveIdle))
}

func setKeepAliveInterval(fd *netFD, interval time.Duration) error {
	if fd.host == nil || interval < 0 {
		return nil
	}
	return fd.host.SetKeepAliveInterval(cmp.Or(interval, defaultTCPKeepAliveInterval))
}

func setKeepAliveCount(fd *netFD, count int) error {
	if fd.host == nil || count < 0 {
		return nil
	}
	return fd.host.SetKeepAliveCount(cmp.Or(count, defaultTCPKeepAliveCount))
}
