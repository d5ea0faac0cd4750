package receiver

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver/provider"
)

// ClientAddress is where a request came from. X-Forwarded-For is believed only
// as far as it was written by trusted proxies.
func ClientAddress(trusted []netip.Prefix, peer string, header http.Header) netip.Addr {
	options := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, prefix := range trusted {
		network := &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
		options = append(options, echo.TrustIPRange(network))
	}
	// An address that does not parse is in no prefix.
	address, _ := netip.ParseAddr(echo.ExtractIPFromXFFHeader(options...)(&http.Request{RemoteAddr: peer, Header: header}))
	return address.Unmap()
}

func (w *webhook) client() netip.Addr {
	return ClientAddress(w.config.TrustedProxies, w.peer, w.Header)
}

func checkAddress(w *webhook) error {
	if len(w.source.AllowIPs) == 0 {
		return nil
	}
	client := w.client()
	if slices.ContainsFunc(w.source.AllowIPs, func(allowed netip.Prefix) bool { return allowed.Contains(client) }) {
		return nil
	}
	return &provider.Refusal{Cause: CauseAddress, Detail: fmt.Sprintf(
		"It came from %s, which is not in allow_ips. If that is your proxy, add it to trusted_proxies.", client)}
}
