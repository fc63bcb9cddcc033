//go:build !js

package platform

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/udp"
	"github.com/tickwire/tickwire/transport/websocket"
)

// TLSConfig is tls.Config, except in a browser, which has no use for one.
type TLSConfig = tls.Config

// DefaultServer is the server that an empty address means.
func DefaultServer() string { return "localhost:7777" }

// Fetch returns the status and up to one byte more than MaxAnswer of the body.
func Fetch(ctx context.Context, method, address string, header map[string]string, secure *TLSConfig) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Close = true // grants are rare, so an idle connection would only cost
	response, err := clientFor(secure).Do(request)
	if err != nil {
		return 0, nil, withoutURL(err)
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, MaxAnswer+1))
	return response.StatusCode, body, err
}

func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// CanDial reports whether Dial has a transport of this name.
func CanDial(name string) bool { return name == token.UDP || name == token.WebSocket }

// Dial opens a transport whose only far end is e, for which CanDial is true.
func Dial(ctx context.Context, e token.Endpoint, secure *TLSConfig) (transport.Transport, error) {
	if e.Transport == token.UDP {
		return dialUDP(ctx, e.Address)
	}
	if secure == nil {
		return websocket.Dial(ctx, e.Address)
	}
	return websocket.DialWith(ctx, e.Address, clientFor(secure))
}

func clientFor(secure *TLSConfig) *http.Client {
	client := *http.DefaultClient
	client.CheckRedirect = checkRedirect
	if secure != nil {
		client.Transport = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure}
	}
	return &client
}

const maxRedirects = 10

// checkRedirect keeps a login and its grant encrypted, as a browser does.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case earlier[0].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("the server redirects from https to http, where anyone could read the login and the grant; make it redirect to https")
	case len(earlier) >= maxRedirects:
		return errors.New("the server redirects too many times")
	}
	return nil
}

// udpPath is a socket for one server. A name with both IPv4 and IPv6 addresses is sent
// to on both, until one answers.
type udpPath struct {
	*udp.Conn
	targets []transport.Addr
	chosen  atomic.Pointer[transport.Addr]
}

func dialUDP(ctx context.Context, address string) (transport.Transport, error) {
	addrs, err := Resolve(ctx, address)
	if err != nil {
		return nil, err
	}
	local := ":0"
	if first := addrs[0].Addr(); first.IsLoopback() {
		// Staying on loopback spares a developer the firewall's question.
		addrs, local = addrs[:1], "[::1]:0"
		if first.Is4() {
			local = "127.0.0.1:0"
		}
	}
	conn, err := udp.Listen(local)
	if err != nil {
		return nil, err
	}
	p := &udpPath{Conn: conn}
	for _, addr := range addrs {
		p.targets = append(p.targets, transport.IPAddr(addr))
	}
	return p, nil
}

// Read takes datagrams from any sender, since a server with several addresses may
// answer from another, and each is authenticated anyway.
func (p *udpPath) Read(batch []transport.Datagram) (int, error) {
	n, err := p.Conn.Read(batch)
	for i := range batch[:n] {
		if at := slices.Index(p.targets, batch[i].Addr); at >= 0 {
			p.chosen.CompareAndSwap(nil, &p.targets[at])
		}
		batch[i].Addr = transport.Addr{}
	}
	return n, err
}

func (p *udpPath) Write(batch []transport.Datagram) (sent int, err error) {
	chosen := p.chosen.Load()
	for _, target := range p.targets {
		if chosen != nil && *chosen != target {
			continue
		}
		for i := range batch {
			batch[i].Addr = target
		}
		if n, failure := p.Conn.Write(batch); n >= sent {
			sent, err = n, failure
		}
	}
	for i := range batch {
		batch[i].Addr = transport.Addr{}
	}
	return sent, err
}

// Resolve returns one address of each family that the name has.
func Resolve(ctx context.Context, address string) (addrs []netip.AddrPort, err error) {
	name, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	ips, err := udp.Resolve(ctx, name)
	for _, ip := range slices.CompactFunc(ips, func(a, b netip.Addr) bool { return a.Is4() == b.Is4() }) {
		addrs = append(addrs, netip.AddrPortFrom(ip.Unmap(), uint16(port)))
	}
	return addrs, err
}
