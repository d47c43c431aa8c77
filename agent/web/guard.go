package web

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
)

// An AddressError is a guard's refusal.
type AddressError struct{ Addr netip.Addr }

func (e *AddressError) Error() string {
	return fmt.Sprintf("refused: %s is a loopback, private or link-local address, and only public ones are fetched", e.Addr)
}

// PublicOnly is a Guard that refuses this machine and the networks that it is part of.
func PublicOnly(target netip.AddrPort) error {
	addr := target.Addr().WithZone("").Unmap()
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch raw := addr.As16(); { // these carry an IPv4 address, and lead to it
	case within("64:ff9b::/96"):
		addr = netip.AddrFrom4([4]byte(raw[12:]))
	case within("2002::/16"):
		addr = netip.AddrFrom4([4]byte(raw[2:6]))
	}
	reserved := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "2001::/32"}
	if !addr.IsGlobalUnicast() || addr.IsPrivate() || slices.ContainsFunc(reserved, within) || addr.Is6() && !within("2000::/3") {
		return &AddressError{target.Addr()}
	}
	return nil
}

// transport returns one that serves a single request, so that no connection outlives its check.
func (f Fetcher) transport(request *http.Request) (*http.Transport, error) {
	proxy, err := http.ProxyFromEnvironment(request)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyURL(proxy), DisableKeepAlives: true, ForceAttemptHTTP2: true}
	switch {
	case f.Guard == nil:
	case proxy == nil:
		transport.DialContext = (&net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return f.Guard(target)
		}}).DialContext
	default: // the proxy connects, so all that can be checked is what the name means here
		addrs, err := net.DefaultResolver.LookupNetIP(request.Context(), "ip", request.URL.Hostname())
		for _, addr := range addrs {
			if err == nil {
				err = f.Guard(netip.AddrPortFrom(addr, 0))
			}
		}
		return transport, err
	}
	return transport, nil
}
