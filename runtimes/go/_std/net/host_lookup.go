// The host looks up addresses, and no other records. A Resolver with its own Dial uses Go's DNS client instead.

package net

import (
	"context"
	"net/netip"
	"syscall"
	_ "unsafe" // for go:linkname
)

// hostResolve is in scission.io/runtime/internal/wasi.
//
//go:linkname hostResolve
func hostResolve(ctx context.Context, name string) ([]netip.Addr, error)

func (r *Resolver) hasOwnServer() bool {
	return r != nil && r.Dial != nil
}

func (r *Resolver) lookupIP(ctx context.Context, network, host string) ([]IPAddr, error) {
	if r.hasOwnServer() {
		return r.goLookupIP(ctx, network, host, hostLookupFilesDNS, nil)
	}
	if !isDomainName(host) {
		return nil, newDNSError(errNoSuchHost, host, "")
	}
	found, err := hostResolve(ctx, host)
	if err != nil {
		return nil, lookupError(ctx, host, err)
	}
	var addresses []IPAddr
	for _, address := range found {
		if version := ipVersion(network); version == 0 || address.Is4() == (version == '4') {
			addresses = append(addresses, IPAddr{IP: address.AsSlice()})
		}
	}
	if len(addresses) == 0 {
		return nil, newDNSError(errNoSuchHost, host, "")
	}
	return addresses, nil
}

func lookupError(ctx context.Context, host string, err error) *DNSError {
	switch err {
	case syscall.EACCES:
		refusal := notAllowed(ctx, host+":PORT")
		return &DNSError{Err: refusal.Error(), UnwrapErr: refusal, Name: host}
	case syscall.ENOENT, syscall.EINVAL:
		return newDNSError(errNoSuchHost, host, "")
	case syscall.EAGAIN:
		return newDNSError(errServerTemporarilyMisbehaving, host, "")
	}
	if ctx.Err() != nil {
		err = mapErr(ctx.Err())
	}
	return newDNSError(err, host, "")
}

func (r *Resolver) lookupHost(ctx context.Context, host string) (texts []string, err error) {
	addresses, err := r.lookupIP(ctx, "ip", host)
	for _, address := range addresses {
		texts = append(texts, address.String())
	}
	return texts, err
}

func unsupportedRecord(kind, name string) error {
	return &DNSError{Err: "a function can look up only addresses, not " + kind + " records", Name: name}
}

func (r *Resolver) lookupCNAME(ctx context.Context, name string) (string, error) {
	if !r.hasOwnServer() {
		return "", unsupportedRecord("CNAME", name)
	}
	return r.goLookupCNAME(ctx, name, hostLookupFilesDNS, nil)
}

func (r *Resolver) lookupSRV(ctx context.Context, service, proto, name string) (string, []*SRV, error) {
	if !r.hasOwnServer() {
		return "", nil, unsupportedRecord("SRV", name)
	}
	return r.goLookupSRV(ctx, service, proto, name)
}

func (r *Resolver) lookupMX(ctx context.Context, name string) ([]*MX, error) {
	if !r.hasOwnServer() {
		return nil, unsupportedRecord("MX", name)
	}
	return r.goLookupMX(ctx, name)
}

func (r *Resolver) lookupNS(ctx context.Context, name string) ([]*NS, error) {
	if !r.hasOwnServer() {
		return nil, unsupportedRecord("NS", name)
	}
	return r.goLookupNS(ctx, name)
}

func (r *Resolver) lookupTXT(ctx context.Context, name string) ([]string, error) {
	if !r.hasOwnServer() {
		return nil, unsupportedRecord("TXT", name)
	}
	return r.goLookupTXT(ctx, name)
}

func (r *Resolver) lookupAddr(ctx context.Context, address string) ([]string, error) {
	if !r.hasOwnServer() {
		return nil, unsupportedRecord("PTR", address)
	}
	return r.goLookupPTR(ctx, address, hostLookupFilesDNS, nil)
}

func (*Resolver) lookupPort(_ context.Context, network, service string) (int, error) {
	return goLookupPort(network, service)
}

func lookupProtocol(_ context.Context, name string) (int, error) {
	return lookupProtocolMap(name)
}
