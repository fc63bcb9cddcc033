//go:build !js

package host

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/token"
)

func (s *Server) devTokens() DevTokens {
	switch {
	case s.cfg.DevTokens != DevTokensAuto:
		return s.cfg.DevTokens
	case s.cfg.hasKeys():
		return DevTokensOff
	}
	return DevTokensLoopback
}

// fromThisMachine checks more than the peer. A proxy on this machine brings in
// strangers, and so does a page whose own host name was pointed at loopback.
func fromThisMachine(r *http.Request) bool {
	for _, header := range []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"} {
		if r.Header.Get(header) != "" {
			return false
		}
	}
	return origin.IsLoopback(r.RemoteAddr) && origin.IsLoopback(r.Host)
}

func (s *Server) serveDevGrant(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	page := r.Header.Get("Origin")
	if !origin.Allowed(page, r.Host, s.cfg.Origins) {
		http.Error(w, "this page may not ask for a grant: add its origin to Config.Origins", http.StatusForbidden)
		return
	}
	if page != "" {
		w.Header().Set("Access-Control-Allow-Origin", page)
	}
	claims, status, err := s.devClaims(r)
	if err != nil {
		http.Error(w, err.Error(), status)
		return
	}
	grant, err := s.mint(claims, s.endpointsFor(r))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	WriteGrant(w, r, grant)
}

func (s *Server) devClaims(r *http.Request) (claims token.Claims, status int, err error) {
	query := r.URL.Query()
	claims = token.Claims{Room: query.Get("room"), Player: query.Get("player")}
	if roles := query.Get("role"); roles != "" {
		if claims.Roles, err = token.ParseRole(roles); err != nil {
			return claims, http.StatusBadRequest, err
		}
	}
	// Config.Origins lets a page play. Only this machine's own pages get more.
	own := fromThisMachine(r) && origin.Allowed(r.Header.Get("Origin"), r.Host, nil)
	switch mode := s.devTokens(); {
	case r.Method != http.MethodGet && r.Method != http.MethodPost:
		return claims, http.StatusMethodNotAllowed, errors.New("ask with GET or POST")
	case mode == DevTokensOff:
		return claims, http.StatusForbidden, errors.New("this server hands out no development tokens: get a grant from the game's back end")
	case mode != DevTokensAnyone && !fromThisMachine(r):
		return claims, http.StatusForbidden, errors.New("development tokens are for the server's own machine, as localhost: set Config.DevTokens to DevTokensAnyone to let others in")
	case !own && !(token.Player | token.Spectator).Has(claims.Roles):
		return claims, http.StatusForbidden, errors.New("only the server's own machine may ask for the role " + claims.Roles.String())
	}
	return claims, http.StatusOK, nil
}

// endpointsFor names the server as the request did, which holds through a forwarded port.
func (s *Server) endpointsFor(r *http.Request) []token.Endpoint {
	if len(s.advertised) > 0 {
		return s.Endpoints()
	}
	name, port, err := net.SplitHostPort(r.Host)
	if err != nil {
		name = origin.Hostname(r.Host)
		_, port, _ = net.SplitHostPort(s.web.addr)
	}
	hostPort := net.JoinHostPort(name, port)
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); ok && strings.EqualFold(name, "localhost") {
		// Other netcode clients know only IP addresses.
		if arrived, err := netip.ParseAddrPort(local.String()); err == nil && arrived.Addr().IsLoopback() {
			name = arrived.Addr().String()
		}
	}
	return s.endpointsAt(hostPort, net.JoinHostPort(name, port))
}

// WriteGrant answers a request from a Backend source with a grant: as JSON, or in
// binary for a client that prefers that.
func WriteGrant(w http.ResponseWriter, r *http.Request, grant token.Grant) {
	kind, encode := "application/json", func() ([]byte, error) { return json.Marshal(grant) }
	if strings.HasPrefix(r.Header.Get("Accept"), binaryGrant) {
		kind, encode = binaryGrant, grant.MarshalBinary
	}
	body, err := encode()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Content-Type", kind)
	_, _ = w.Write(body) // a client that left will ask again
}
