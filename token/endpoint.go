package token

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// The transports that Tickwire ships. An Endpoint may name any other.
const (
	UDP          = "udp"
	WebSocket    = "websocket"
	WebTransport = "webtransport"
)

// Endpoint is one way to reach a server, as clients see it. That need not be the
// address that the server is bound to.
type Endpoint struct {
	// Transport is UDP, WebSocket, WebTransport or the name of your own.
	Transport string `json:"transport"`
	// Address is "host:port" for UDP, and a URL for WebSocket and WebTransport.
	Address string `json:"address"`
	// CertHashes pins a WebTransport server to certificates with these SHA-256
	// hashes. Without any, the usual authorities vouch for it.
	CertHashes [][]byte `json:"cert_hashes,omitempty"`
	// Token is a netcode 1.02 connect token, good for this endpoint once.
	Token []byte `json:"token,omitempty"`
}

// ParseEndpoint reads "host:port" or "udp://host:port" as UDP, a ws or wss URL
// as WebSocket, and an https URL as WebTransport.
func ParseEndpoint(text string) (Endpoint, error) {
	text = strings.TrimSpace(text)
	e := Endpoint{Transport: UDP, Address: text}
	if scheme, rest, ok := strings.Cut(text, "://"); ok {
		scheme = strings.ToLower(scheme)
		e.Address = scheme + "://" + rest
		switch scheme {
		case "udp":
			e.Address = rest
		case "ws", "wss":
			e.Transport = WebSocket
		case "https":
			e.Transport = WebTransport
		default:
			return Endpoint{}, fmt.Errorf("token: endpoint %q: use host:port for UDP, ws:// or wss:// for WebSocket, or https:// for WebTransport", text)
		}
	}
	_, err := e.Audience()
	return e, err
}

// String gives the transport and the address, and never the token.
func (e Endpoint) String() string { return e.Transport + " " + e.Address }

// Audience is the server address that this endpoint's tokens are sealed for.
// netcode knows only IP addresses, so a host name, or the address of a custom
// transport, becomes a private IPv6 address made from its hash.
func (e Endpoint) Audience() (netip.AddrPort, error) {
	switch {
	case e.Transport == "" || e.Address == "":
		return netip.AddrPort{}, fmt.Errorf("token: endpoint %q needs both a transport and an address", e)
	case e.Transport != UDP && e.Transport != WebSocket && e.Transport != WebTransport:
		return netip.AddrPortFrom(hashedAddr(e.String()), 0), nil
	}
	host, port, problem := e.hostPort()
	if problem != "" {
		return netip.AddrPort{}, fmt.Errorf("token: endpoint %q: %s", e.Address, problem)
	}
	ip, err := netip.ParseAddr(host)
	if err != nil {
		ip = hashedAddr(strings.ToLower(host))
	}
	return netip.AddrPortFrom(ip.Unmap().WithZone(""), port), nil
}

func (e Endpoint) hostPort() (host string, port uint16, problem string) {
	host, portText := e.Address, ""
	if e.Transport != UDP {
		scheme, rest, ok := strings.Cut(host, "://")
		if !ok {
			return "", 0, "a " + e.Transport + " address is a URL"
		}
		host, portText = rest, "443"
		if strings.EqualFold(scheme, "ws") || strings.EqualFold(scheme, "http") {
			portText = "80"
		}
		if end := strings.IndexAny(host, "/?#"); end >= 0 {
			host = host[:end]
		}
	}
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host, portText = host[:colon], host[colon+1:]
	}
	number, err := strconv.ParseUint(portText, 10, 16)
	switch {
	case strings.Contains(host, ":") && host[0] != '[':
		problem = "put an IPv6 address in brackets, as in [::1]:7777"
	case err != nil || number == 0:
		problem = "it needs a port from 1 to 65535, as in example.com:7777"
	case host == "" || strings.ContainsAny(host, " /"):
		problem = "it needs the host that clients will reach, as in example.com:7777"
	}
	return strings.Trim(host, "[]"), uint16(number), problem
}

func hashedAddr(name string) netip.Addr {
	sum := sha256.Sum256([]byte(name))
	sum[0] = 0xfd
	return netip.AddrFrom16([16]byte(sum[:]))
}
