//go:build !js

package host

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/tickwire/tickwire/internal/session"
)

// This file tells an upgrade from a start or a restart, which have the same Config.

const (
	// nobody is the note of a server that has not taken over, or has since been replaced.
	nobody = "-"
	// windowsRefused is that system's number for a closed port.
	windowsRefused = syscall.Errno(10061)
)

// predecessor returns the server of Config.Replaces, or nil if there is none.
func predecessor(ctx context.Context, addr string, cfg Config) (*url.URL, error) {
	if cfg.Replaces == "" {
		return nil, nil
	}
	if cfg.Store == nil {
		return nil, errors.New("host: Config.Replaces needs Config.Store, the same as the old server's")
	}
	old, err := handoverURL(cfg.Replaces, cfg.TLS != nil)
	if err != nil {
		return nil, err
	}
	// A machine that has been retired refuses nothing, and its proxy still answers. Players wait meanwhile.
	note, err := cfg.Store.Read(ctx, successionNote(addr, cfg))
	if err == nil && string(note[0]) == cfg.Replaces && !answers(ctx, old, cfg.openingTimeout()/2) || isGone(ctx, old) {
		return nil, nil
	}
	return old, nil
}

// successionNote is where the store says whom the server at an address has taken over from.
func successionNote(addr string, cfg Config) string {
	sum := sha256.Sum256(fmt.Append(nil, addr, cfg.Advertise))
	return fmt.Sprintf("%spredecessor:%x", session.ReservedPrefix, sum[:8])
}

func (s *Server) notePredecessor(old string) {
	ctx, cancel := context.WithTimeout(s.life, linkTimeout)
	defer cancel()
	if err := s.cfg.Store.Write(ctx, successionNote(s.web.addr, s.cfg), []byte(old)); err != nil {
		s.log.Warn("cannot note in the store which server this one replaces", "error", err)
	}
}

// answers reports whether a server that could hand rooms over is at an address.
func answers(ctx context.Context, at *url.URL, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), http.NoBody)
	if err != nil {
		return false
	}
	response, err := linkClient().Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	// A server takes only a WebSocket there.
	return response.StatusCode == http.StatusUpgradeRequired || response.StatusCode == http.StatusBadRequest
}

// isGone reports whether an address's machine says that nothing listens there.
func isGone(ctx context.Context, at *url.URL) bool {
	port := at.Port()
	if port == "" {
		port = at.Scheme
	}
	ctx, cancel := context.WithTimeout(ctx, linkTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(at.Hostname(), port))
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, windowsRefused)
}
