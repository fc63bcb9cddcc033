//go:build !js

package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/token"
)

func (s *Server) devTokens() DevTokens {
	switch {
	case s.cfg.DevTokens != DevTokensAuto:
		return s.cfg.DevTokens
	case s.inDevelopment():
		return DevTokensLoopback
	}
	return DevTokensOff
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
		w.Header().Set("Access-Control-Allow-Credentials", "true")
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
	switch mode := s.devTokens(); {
	case r.Method != http.MethodGet && r.Method != http.MethodPost:
		return claims, http.StatusMethodNotAllowed, errors.New("ask with GET or POST")
	case mode == DevTokensOff:
		return claims, http.StatusForbidden, errors.New("this server hands out no development tokens: get a grant from the game's back end, or set Config.DevTokens")
	case mode != DevTokensAnyone && !looksLocal(r):
		return claims, http.StatusForbidden, errors.New("development tokens are for the server's own machine, as localhost: set Config.DevTokens to DevTokensAnyone to let others in")
	case fromOwner(r):
		return claims, http.StatusOK, nil
	case !guestRoles.Has(claims.Roles):
		return claims, http.StatusForbidden, ownerOnly("the role " + claims.Roles.String())
	case claims.Player == "":
	case s.keys.given():
		return claims, http.StatusForbidden, ownerOnly("a name on a server with a key, where it may be an account's,")
	case s.gate.HasPlayer(claims.Player):
		return claims, http.StatusForbidden, ownerOnly("a name that is in use")
	}
	// The name may come into use, or the room turn out to be private, after this.
	claims.Roles = cmp.Or(claims.Roles, token.Player) | session.Unverified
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
