package wasi

import (
	"context"
	"encoding/binary"
	"net/netip"
	"strconv"
	"syscall"
	_ "unsafe" // for go:linkname
)

// The cases of wasi:sockets' error-code, in order. Package net words those of a lookup itself.
var errnos = [...]syscall.Errno{
	syscall.EIO, syscall.EACCES, syscall.ENOTSUP, syscall.EINVAL, syscall.ENOMEM, syscall.ETIMEDOUT, syscall.EALREADY,
	syscall.EINVAL, syscall.EINPROGRESS, syscall.ENOTCONN, syscall.EMFILE, syscall.EADDRNOTAVAIL, syscall.EADDRINUSE,
	syscall.EHOSTUNREACH, syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.ECONNABORTED, syscall.EMSGSIZE,
	syscall.ENOENT, syscall.EAGAIN, syscall.ENOENT,
}

// socketError returns the error of the call just made. The offset of its code is the alignment of the call's result.
func socketError(offset int) error {
	if bytes := resultBytes(); bytes[0] != 0 {
		return errnos[bytes[offset]]
	}
	return nil
}

// addressAt decodes the four bytes of IPv4, or the eight segments of IPv6.
func addressAt(bytes []byte, isV6 bool) netip.Addr {
	if !isV6 {
		return netip.AddrFrom4([4]byte(bytes))
	}
	var swapped [16]byte
	for index := range swapped {
		swapped[index] = bytes[index^1]
	}
	return netip.AddrFrom16(swapped)
}

//go:linkname resolve net.hostResolve
func resolve(ctx context.Context, name string) ([]netip.Addr, error) {
	announceExchange(exchangeOf(ctx))
	network := instanceNetwork()
	resolveAddresses(network, name, results)
	dropNetwork(network)
	if err := socketError(4); err != nil {
		return nil, err
	}
	lookup := results[1]
	defer dropLookup(lookup)
	var found []netip.Addr
	for {
		// The host may log that it refuses an address, and other requests may have run during the wait.
		announceExchange(exchangeOf(ctx))
		lookupNext(lookup, results)
		switch bytes, err := resultBytes(), socketError(2); {
		case err == syscall.EINPROGRESS:
			if err := new(waiter).wait(ctx, lookupSubscribe(lookup)); err != nil {
				return nil, ctx.Err()
			}
		case err != nil:
			return nil, err
		case bytes[2] != 0:
			found = append(found, addressAt(bytes[6:], bytes[4] != 0))
		case len(found) == 0:
			// The host has left out every address, as the grant covers only public ones.
			return nil, syscall.EACCES
		default:
			return found, nil
		}
	}
}

// connect returns a *Socket. Its error is an Errno, unless the context has ended.
//
//go:linkname connect net.hostConnect
func connect(ctx context.Context, remote netip.AddrPort) (any, netip.AddrPort, error) {
	socket := new(Socket)
	if createSocket(flag(remote.Addr().Is6()), results); socketError(4) != nil {
		return nil, netip.AddrPort{}, socketError(4)
	}
	socket.handle = results[1]
	if err := socket.connect(ctx, remote); err != nil {
		dropSocket(socket.handle)
		return nil, netip.AddrPort{}, err
	}
	connections++
	return socket, socket.localAddress(), nil
}

func (s *Socket) connect(ctx context.Context, remote netip.AddrPort) error {
	var words [10]uint32
	if address := remote.Addr(); address.Is4() {
		for index, octet := range address.As4() {
			words[index] = uint32(octet)
		}
	} else {
		bytes := address.As16()
		for index := range 8 {
			words[1+index] = uint32(binary.BigEndian.Uint16(bytes[2*index:]))
		}
		scope, _ := strconv.ParseUint(address.Zone(), 10, 32)
		words[9] = uint32(scope)
	}
	announceExchange(exchangeOf(ctx))
	network := instanceNetwork()
	socketStartConnect(s.handle, network, flag(remote.Addr().Is6()), uint32(remote.Port()),
		words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8], words[9], results)
	dropNetwork(network)
	if err := socketError(1); err != nil {
		return err
	}
	for {
		socketFinishConnect(s.handle, results)
		s.input.stream, s.output.stream = results[1], results[2]
		if err := socketError(4); err != syscall.EINPROGRESS {
			return err
		}
		if s.output.wait(ctx, socketSubscribe(s.handle)) != nil {
			return ctx.Err()
		}
	}
}

func (s *Socket) localAddress() netip.AddrPort {
	if socketLocalAddress(s.handle, results); socketError(4) != nil {
		return netip.AddrPort{}
	}
	bytes := resultBytes()
	port := binary.LittleEndian.Uint16(bytes[8:])
	if isV6 := bytes[4] != 0; isV6 {
		return netip.AddrPortFrom(addressAt(bytes[16:], true), port)
	}
	return netip.AddrPortFrom(addressAt(bytes[10:], false), port)
}
