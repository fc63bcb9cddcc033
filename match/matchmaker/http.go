package matchmaker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/match"
)

// ioTimeout bounds the reading of a body and the writing of a response, whatever
// the http.Server that the service is mounted in allows.
const ioTimeout = 10 * time.Second

var statusCodes = map[match.Code]int{
	match.ErrInvalid:      http.StatusBadRequest,
	match.ErrUnauthorized: http.StatusUnauthorized,
	match.ErrForbidden:    http.StatusForbidden,
	match.ErrNotFound:     http.StatusNotFound,
	match.ErrBusy:         http.StatusConflict,
	match.ErrConflict:     http.StatusConflict,
	match.ErrFull:         http.StatusConflict,
	match.ErrCooldown:     http.StatusConflict,
	match.ErrNotReady:     http.StatusConflict,
	match.ErrTooLarge:     http.StatusRequestEntityTooLarge,
	match.ErrRateLimited:  http.StatusTooManyRequests,
	match.ErrNoServer:     http.StatusServiceUnavailable,
	match.ErrUnavailable:  http.StatusServiceUnavailable,
}

// caller is who made a request, and what its URL names. The player comes from the
// login alone: no route takes the acting player from a request.
type caller struct {
	player            match.Player
	serverID, matchID string
	query             url.Values
	address           string
	// trusted is set for a client in this process, which no rate limits.
	trusted bool
	// request is for the rare rule that needs more of it.
	request *http.Request
}

// number reads a parameter from 0 to limit, where 0 means the default.
func (c *caller) number(name string, byDefault, limit int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(c.query.Get(name), "0"))
	if err != nil || n < 0 || n > limit {
		return 0, refuse(match.ErrInvalid, "%s must be a whole number from 0 to %d", name, limit)
	}
	return cmp.Or(n, byDefault), nil
}

// ServeHTTP serves the API under /v1, /openapi.json and /healthz. To mount it
// below a path, wrap it in http.StripPrefix.
// /healthz answers 503 if a write has failed in the last 10 s.
func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Add("Vary", "Origin")
	if page := r.Header.Get("Origin"); page != "" && origin.Allowed(page, r.Host, s.cfg.Origins) {
		h.Set("Access-Control-Allow-Origin", page)
		if r.Method == http.MethodOptions {
			h.Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
			h.Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
			h.Set("Access-Control-Max-Age", "7200")
			timeAnswer(w)
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Service) newMux() *http.ServeMux {
	mux := http.NewServeMux()
	for _, rt := range routes() {
		mux.HandleFunc(rt.pattern, func(w http.ResponseWriter, r *http.Request) {
			c, err := s.identify(r, rt.role)
			if err == nil {
				err = rt.serve(s, w, r, c)
			}
			if err != nil {
				s.writeError(w, r, err)
			}
		})
	}
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		timeAnswer(w)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(description())
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		timeAnswer(w)
		// This is plain text, so that a client with the wrong URL cannot take it
		// to mean that a match does not exist.
		http.Error(w, "no such operation; /openapi.json lists them", http.StatusNotFound)
	})
	return mux
}

// identify checks the caller's login, rate and URL.
func (s *Service) identify(r *http.Request, wanted role) (*caller, error) {
	c := &caller{serverID: r.PathValue("server"), matchID: r.PathValue("match"), query: r.URL.Query(), request: r}
	var err error
	if local, ok := r.Context().Value(localKey{}).(localCaller); ok {
		if c.trusted, c.player = true, local.player; wanted != anyone && wanted != local.role {
			err = refuse(match.ErrForbidden, "that is not for this kind of client")
		}
	} else {
		err = s.authenticate(r, c, wanted)
	}
	err = firstError(err, checkText("the server's id", c.serverID, maxServerID), checkText("the match's id", c.matchID, maxLabel))
	for name, values := range c.query {
		for _, value := range values {
			if err == nil && !isText(value, maxLabel+1+maxValue) {
				err = refuse(match.ErrInvalid, "the parameter %.64q is too long, or is not text", name)
			}
		}
	}
	return c, err
}

func (s *Service) authenticate(r *http.Request, c *caller, wanted role) (err error) {
	c.address = clientAddress(r, s.cfg.TrustedProxies)
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if bearer = strings.TrimSpace(bearer); !strings.EqualFold(scheme, "Bearer") {
		bearer = ""
	}
	switch {
	case wanted == players:
		c.player, err = s.admitPlayer(r.Context(), c.address, bearer)
	case wanted == servers && s.auth.isServer(bearer): // a hash, and no rate may hold up a result
	case !s.limiters.addresses.allow(c.address, s.cfg.Now()):
		err = errTooFast
	case wanted == servers:
		err = refuse(match.ErrUnauthorized, "this needs a game server's credential")
	}
	return err
}

var errTooFast = refuse(match.ErrRateLimited, "too many requests; slow down")

// admitPlayer charges a rate before it verifies a login, which may cost a signature or
// a call to another service. A known login is charged to its player, so that junk from
// a shared address does not shut out those who are playing there.
func (s *Service) admitPlayer(ctx context.Context, address, bearer string) (match.Player, error) {
	limits, login := &s.limiters, sha256.Sum256([]byte(bearer))
	owner := limits.logins.owner(login)
	payer, key := &limits.players, owner
	if owner == "" {
		payer, key = &limits.addresses, address
	}
	if !payer.allow(key, s.cfg.Now()) {
		return match.Player{}, errTooFast
	}
	p, err := s.auth.player(ctx, bearer)
	if err == nil || owner != "" && errors.Is(err, match.ErrUnauthorized) {
		limits.logins.note(login, p.ID)
	}
	if err == nil && owner == "" {
		if !limits.players.allow(p.ID, s.cfg.Now()) {
			return match.Player{}, errTooFast
		}
		limits.addresses.refund(address, s.cfg.Now())
	}
	return p, err
}

func answers[In, Out any](handle handler[In, Out]) operation {
	serve := func(s *Service, w http.ResponseWriter, r *http.Request, c *caller) error {
		var in In
		if _, empty := any(in).(none); !empty {
			if err := s.readBody(w, r, &in); err != nil {
				return err
			}
		}
		out, err := handle(s, r.Context(), c, in)
		if err == nil {
			writeJSON(w, http.StatusOK, out)
		}
		return err
	}
	return operation{in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](), serve: serve}
}

func (s *Service) readBody(w http.ResponseWriter, r *http.Request, into any) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(ioTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.cfg.Limits.BodyBytes))
	if errors.As(err, new(*http.MaxBytesError)) {
		return refuse(match.ErrTooLarge, "the body is over %d bytes", s.cfg.Limits.BodyBytes)
	} else if err != nil {
		return refuse(match.ErrUnavailable, "the body did not arrive whole")
	}
	_ = control.SetReadDeadline(time.Time{})
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	// A misspelt field is refused: ignoring "privat" would make a lobby public.
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse(match.ErrInvalid, "the body is not the JSON that this needs: %.200v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return refuse(match.ErrInvalid, "the body goes on after its JSON")
	}
	return nil
}

// timeAnswer comes before every answer, so that a client who reads none holds nothing for long.
func timeAnswer(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(ioTimeout))
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	timeAnswer(w)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v)
}

// writeError shows the caller a refusal, and only the log any other error.
func (s *Service) writeError(w http.ResponseWriter, r *http.Request, err error) {
	var refusal *match.Error
	if !errors.As(err, &refusal) {
		if r.Context().Err() == nil {
			s.errorLog.Do(func() { s.cfg.Log.Error("request failed", "route", r.Pattern, "error", err) })
		}
		refusal = &match.Error{Code: match.ErrUnavailable, Message: "the matchmaker could not do that now; try again"}
	}
	if refusal.Code == match.ErrUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	} else if match.Temporary(refusal) {
		w.Header().Set("Retry-After", "1")
	}
	s.stats.countRefusal(refusal.Code)
	writeJSON(w, cmp.Or(statusCodes[refusal.Code], http.StatusInternalServerError), refusal)
}
