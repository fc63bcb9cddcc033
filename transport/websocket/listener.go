//go:build !js

package websocket

import (
	"bufio"
	"net"
	"net/http"
	"net/netip"
	"time"

	ws "github.com/coder/websocket"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/internal/hub"
)

// Config sets up a Listener. The zero value serves pages from the server's own host.
type Config struct {
	// Origins lists the other pages that may connect, as patterns such as
	// "*.example.com" or "https://example.com". "*" lets in every page.
	Origins []string
	// TrustedProxies lists the reverse proxies whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
	Limits         transport.Limits
}

// Listener is an http.Handler that accepts WebSockets, and the transport.Transport that
// carries the datagrams of them all.
type Listener struct {
	cfg Config
	hub *hub.Hub
}

// NewListener returns a Listener, for the caller to mount on an HTTP server.
func NewListener(cfg Config) *Listener { return &Listener{cfg, hub.New(cfg.Limits)} }

// ServeHTTP upgrades the request, and returns when the connection ends. It answers HEAD
// with 204, by which a page learns that a WebSocket is worth dialling.
func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !origin.Allowed(r.Header.Get("Origin"), r.Host, l.cfg.Origins) {
		l.hub.Refuse()
		http.Error(w, "this page may not connect: add its origin to the server's Origins", http.StatusForbidden)
		return
	}
	if r.Method == http.MethodHead {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusNoContent)
		return
	}
	slot, ok := l.hub.Admit(l.clientAddr(r))
	if !ok {
		http.Error(w, "too many connections", http.StatusServiceUnavailable)
		return
	}
	defer slot.Release()
	upgrade := &hijackSpy{ResponseWriter: w}
	socket, err := ws.Accept(upgrade, r, &ws.AcceptOptions{InsecureSkipVerify: true}) // the origin is checked above
	if err != nil {
		return // Accept has answered
	}
	_ = upgrade.conn.SetDeadline(time.Time{})
	slot.Serve(newConn(socket, upgrade.conn))
}

func (l *Listener) clientAddr(r *http.Request) netip.AddrPort {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	return netip.AddrPortFrom(origin.Client(peer.Addr(), r.Header.Values("X-Forwarded-For"), l.cfg.TrustedProxies), peer.Port())
}

// hijackSpy learns the connection under a WebSocket, to set its socket options.
type hijackSpy struct {
	http.ResponseWriter
	conn net.Conn
}

func (s *hijackSpy) Hijack() (conn net.Conn, buffers *bufio.ReadWriter, err error) {
	s.conn, buffers, err = http.NewResponseController(s.ResponseWriter).Hijack()
	return s.conn, buffers, err
}

// Name returns "websocket".
func (l *Listener) Name() string { return name }

// Read implements transport.Transport.
func (l *Listener) Read(batch []transport.Datagram) (int, error) { return l.hub.Read(batch) }

// Write implements transport.Transport.
func (l *Listener) Write(batch []transport.Datagram) (int, error) { return l.hub.Write(batch) }

// Close ends every connection, after a moment for what is queued.
func (l *Listener) Close() error { return l.hub.Close() }

// Hangup implements transport.Hanger.
func (l *Listener) Hangup(addr transport.Addr) { l.hub.Hangup(addr) }

// Counters reports on the connections.
func (l *Listener) Counters() transport.Counters { return l.hub.Counters() }
