//go:build !js

package host

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/internal/listen"
	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport/websocket"
)

// web is a server's HTTP side, on the same port number as its UDP.
type web struct {
	addr   string
	bound  []netip.AddrPort
	mux    *http.ServeMux
	server *http.Server
	cut    listen.HTTPCounters

	// old is the server that taker takes over from, if any. Until then it may have the port.
	old     *url.URL
	taker   *session.Taker
	linkKey linkKey
	port    atomic.Pointer[listen.Port]
}

// Listen returns a server on addr, where it takes UDP, and HTTP for WebSockets, grants
// and /healthz. "localhost:7777" serves IPv4 and IPv6 on this machine, ":7777" serves
// every network, and port 0 picks a free one. The context bounds only the name lookup.
// Add rooms and handlers, then call Serve.
func Listen(ctx context.Context, addr string, cfg Config) (*Server, error) {
	old, err := predecessor(ctx, addr, cfg)
	if err != nil {
		closeAll(cfg.Transports)
		return nil, err
	}
	port, err := listen.Both(ctx, addr)
	bound := port.Addrs()
	if old != nil && isInUse(err) {
		bound, err = listen.Foresee(ctx, addr)
	}
	if err != nil {
		closeAll(cfg.Transports)
		return nil, fmt.Errorf("host: %w", err)
	}
	s, err := newServer(cfg)
	if err != nil {
		port.Close()
		return nil, err
	}
	w := &web{bound: bound, old: old, mux: http.NewServeMux()}
	if port.UDP != nil {
		w.adopt(s, port)
	}
	if old != nil {
		w.taker, _ = s.gate.TakeAll() // it has a store
		s.replacing.Store(true)
	}
	name, _, _ := net.SplitHostPort(addr)
	w.addr = net.JoinHostPort(name, fmt.Sprint(w.bound[0].Port()))

	streams := websocket.NewListener(websocket.Config{Origins: cfg.Origins, TrustedProxies: cfg.TrustedProxies, Limits: cfg.WebSocket})
	s.addSocket(streams)
	// The game's patterns have a mux to themselves, where "GET /" conflicts with nothing.
	routes := http.NewServeMux()
	routes.Handle("/", w.mux)
	routes.Handle(WebSocketPath, streams)
	routes.HandleFunc(GrantPath, s.serveDevGrant)
	routes.HandleFunc(loginPath, serveLogin)
	routes.HandleFunc("/healthz", s.serveHealth)
	if cfg.Store != nil {
		routes.HandleFunc(handoverPath, s.serveHandover)
	}
	w.server = listen.HTTP(listen.HTTPConfig{
		Handler: routes, TLS: cfg.TLS, Log: s.log, Connections: cfg.WebSocket.Connections, Counters: &w.cut,
	})
	s.web = w
	s.gate.SetAudience(s.audience())
	return s, nil
}

func (w *web) adopt(s *Server, port listen.Port) (added []*socket) {
	for _, socket := range port.UDP {
		socket.Coalesce()
		added = append(added, s.addSocket(socket))
	}
	w.port.Store(&port)
	return added
}

func (w *web) hasPort() bool { return w.port.Load() != nil }

func (w *web) closePort() {
	if w.hasPort() {
		w.port.Load().Close()
	}
}

// Addr is the address given to Listen, with the port that was picked. It is empty for
// a server from NewServer.
func (s *Server) Addr() string {
	if s.web == nil {
		return ""
	}
	return s.web.addr
}

// URL is where a browser on this machine finds the server's HTTP side.
func (s *Server) URL() string {
	if s.web == nil {
		return ""
	}
	return s.scheme("http") + s.web.reachable()
}

func (s *Server) scheme(plain string) string {
	if s.cfg.TLS != nil {
		return plain + "s://"
	}
	return plain + "://"
}

func (w *web) reachable() string { return listen.Reachable(w.addr, w.bound[0]) }

// Handle mounts the game's own handler, such as its page or its login, with the
// patterns of http.ServeMux. It panics on a server that is not from Listen.
func (s *Server) Handle(pattern string, handler http.Handler) {
	if s.web == nil {
		panic("host: Handle needs a server from Listen")
	}
	s.web.mux.Handle(pattern, handler)
}

func (s *Server) serveHealth(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	if s.replacing.Load() {
		http.Error(w, "taking over", http.StatusServiceUnavailable)
		return
	}
	if s.draining.Load() {
		http.Error(w, "draining", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (w *web) endpoints(s *Server) []token.Endpoint {
	if w == nil {
		return s.ownEndpoints("localhost")
	}
	var udpAddrs []string
	for _, bound := range w.bound {
		if bound.Addr().IsUnspecified() {
			bound = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), bound.Port())
		}
		udpAddrs = append(udpAddrs, bound.String())
	}
	return s.endpointsAt(w.reachable(), udpAddrs...)
}

// aliases lists the server under each name that needs no NAT, proxy or DNS to be true.
func (w *web) aliases(s *Server) (all []token.Endpoint) {
	if w == nil {
		return nil
	}
	listened, port, _ := net.SplitHostPort(w.addr)
	names := []string{listened}
	for _, bound := range w.bound {
		ip := bound.Addr()
		names = append(names, ip.String())
		if ip.IsLoopback() || ip.IsUnspecified() {
			names = append(names, "localhost")
		}
		if ip.IsUnspecified() {
			names = append(names, interfaceAddrs()...)
		}
	}
	for _, name := range names {
		hostPort := net.JoinHostPort(name, port)
		all = append(all, s.endpointsAt(hostPort, hostPort)...)
	}
	return all
}

func interfaceAddrs() (ips []string) {
	addrs, _ := net.InterfaceAddrs() // where that is denied, Config.Advertise is needed
	for _, addr := range addrs {
		if network, ok := addr.(*net.IPNet); ok {
			ips = append(ips, network.IP.String())
		}
	}
	return ips
}

// endpointsAt lists the server for a client that reaches its HTTP side at hostPort.
func (s *Server) endpointsAt(hostPort string, udpAddrs ...string) (all []token.Endpoint) {
	for _, addr := range udpAddrs {
		all = append(all, token.Endpoint{Transport: token.UDP, Address: addr})
	}
	all = append(all, s.ownEndpoints(origin.Hostname(hostPort))...)
	return append(all, token.Endpoint{Transport: token.WebSocket, Address: s.scheme("ws") + hostPort + WebSocketPath})
}

func (w *web) serve(s *Server) {
	if w == nil || !w.hasPort() || s.hurry.Err() != nil {
		return
	}
	s.log.Info("listening", "addr", w.addr)
	switch local := origin.IsLoopback(w.addr); {
	case !local && s.devTokens() == DevTokensAnyone:
		s.log.Warn("anyone who can reach this server can join it")
	case s.keys.given() && len(s.advertised) == 0:
		s.log.Warn("Config.Advertise is empty, so a back end's tokens must name an IP address and port that this server listens on")
	case !local && s.devTokens() == DevTokensLoopback:
		s.log.Info("development tokens are for this machine only; other players need Config.KeyFile or Config.DevTokens")
	}
	for _, listener := range w.port.Load().TCP {
		go func() {
			serve := w.server.Serve
			if s.cfg.TLS != nil {
				serve = func(l net.Listener) error { return w.server.ServeTLS(l, "", "") }
			}
			if err := serve(listener); !errors.Is(err, http.ErrServerClosed) {
				s.stop(fmt.Errorf("host: %w", err))
			}
		}()
	}
}

func (w *web) addTo(stats *Stats) {
	if w != nil {
		stats.Evicted, stats.Stalled = w.cut.Evicted.Load(), w.cut.Stalled.Load()
	}
}

func (w *web) close() {
	if w == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if w.server.Shutdown(ctx) != nil {
		_ = w.server.Close()
	}
	w.closePort()
}
