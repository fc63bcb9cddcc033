// Package origin decides which web pages may reach a server.
package origin

import (
	"net/netip"
	"net/url"
	"path"
	"strings"
)

// Allowed reports whether a request with these Origin and Host headers may pass. It
// may when it has no Origin, so is not a page's; when the page is from the same host
// name, on any port; when both are loopback; or when the page's host, with or without
// its scheme, matches a pattern such as "*.example.com" or "https://example.com:8443".
func Allowed(origin, host string, patterns []string) bool {
	if origin == "" {
		return true
	}
	page, err := url.Parse(strings.ToLower(origin))
	if err != nil {
		return false
	}
	for _, pattern := range patterns {
		subject := page.Host
		if strings.Contains(pattern, "://") {
			subject = page.Scheme + "://" + page.Host
		}
		if matched, _ := path.Match(strings.TrimSuffix(strings.ToLower(pattern), "/"), subject); matched {
			return true
		}
	}
	name := page.Hostname()
	return name != "" && (name == Hostname(host) || IsLoopback(page.Host) && IsLoopback(host))
}

// Hostname returns a host in lower case, without its port or brackets.
func Hostname(host string) string {
	if _, err := netip.ParseAddr(host); err != nil {
		host = (&url.URL{Host: host}).Hostname()
	}
	return strings.ToLower(host)
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(host string) bool {
	name := Hostname(host)
	ip, err := netip.ParseAddr(name)
	return name == "localhost" || err == nil && ip.Unmap().IsLoopback()
}
