// Package loopback tells which addresses stay on this machine, where TLS is not needed.
package loopback

import (
	"net"
	"net/url"
	"strings"
)

// Is reports whether an address is on this machine.
func Is(address *url.URL) bool {
	return strings.EqualFold(address.Hostname(), "localhost") || net.ParseIP(address.Hostname()).IsLoopback()
}

// OrTLS reports whether an address is HTTPS, or HTTP on this machine, so that the network can neither read nor change its traffic.
func OrTLS(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http" && Is(parsed))
}
