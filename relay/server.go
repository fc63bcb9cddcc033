//go:build !js

package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"

	"github.com/tickwire/tickwire/internal/listen"
)

// ServerConfig sets up a Server. The zero value is an open relay on plain HTTP.
type ServerConfig struct {
	Config
	// HandlerConfig's UDP is by default the server's own port.
	HandlerConfig
	// TLS turns HTTP into HTTPS and WebSocket into wss. See package certificate.
	TLS *tls.Config
}

// Server is a Relay with UDP and HTTP on one port number.
type Server struct {
	*Relay
	addr string
	url  string
	port listen.Port
	mux  *http.ServeMux
	web  *http.Server
}

// Listen returns a server on addr, with its Handler at Path and with /healthz.
// "localhost:7778" serves this machine, ":7778" serves every network, and port 0 picks
// a free one. The context bounds only the name lookup. Add handlers, then call Serve.
func Listen(ctx context.Context, addr string, cfg ServerConfig) (*Server, error) {
	if _, _, err := net.SplitHostPort(cfg.UDP); cfg.UDP != "" && err != nil {
		return nil, fmt.Errorf(`relay: write the advertised UDP address as "host:port" or ":port": %w`, err)
	}
	r, err := New(cfg.Config)
	if err != nil {
		return nil, err
	}
	port, err := listen.Both(ctx, addr)
	if err != nil {
		return nil, fmt.Errorf("relay: %w", err)
	}
	name, _, _ := net.SplitHostPort(addr)
	number := strconv.Itoa(int(port.UDP[0].LocalAddr().Port()))
	s := &Server{Relay: r, addr: net.JoinHostPort(name, number), port: port, mux: http.NewServeMux()}
	scheme := "http://"
	if cfg.TLS != nil {
		scheme = "https://"
	}
	s.url = scheme + listen.Reachable(s.addr, port.UDP[0].LocalAddr())
	cfg.UDP = cmp.Or(cfg.UDP, ":"+number)
	s.mux.Handle(Path, r.Handler(cfg.HandlerConfig))
	s.mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.web = listen.HTTP(listen.HTTPConfig{
		Handler: s.mux, TLS: cfg.TLS, Log: r.log, Connections: cfg.WebSocket.Limits.Connections, Counters: &r.cut,
	})
	return s, nil
}

// Addr is the address given to Listen, with the port that was picked.
func (s *Server) Addr() string { return s.addr }

// URL is where a browser on this machine finds the server's HTTP side.
func (s *Server) URL() string { return s.url }

// Handle mounts another handler, such as a game's page, with the patterns of
// http.ServeMux.
func (s *Server) Handle(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// Serve runs until ctx ends or Close is called, and then returns nil with the port
// free. It returns an error only if a socket fails.
func (s *Server) Serve(ctx context.Context) error {
	var workers sync.WaitGroup
	ended := make(chan error, len(s.port.UDP)+len(s.port.TCP))
	for _, socket := range s.port.UDP {
		workers.Go(func() { ended <- s.Forward(socket) })
	}
	secure := s.web.TLSConfig != nil
	for _, listener := range s.port.TCP {
		workers.Go(func() {
			if secure {
				ended <- s.web.ServeTLS(listener, "", "")
			} else {
				ended <- s.web.Serve(listener)
			}
		})
	}
	s.log.Info("listening", "addr", s.addr)
	var err error
	select {
	case <-ctx.Done():
	case err = <-ended:
	}
	_ = s.Close()
	workers.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// Close stops the server at once.
func (s *Server) Close() error {
	err := errors.Join(s.Relay.Close(), s.web.Close())
	s.port.Close()
	return err
}
