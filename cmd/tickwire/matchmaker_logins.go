//go:build !js

package main

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/tickwire/tickwire/internal/origin"
	"github.com/tickwire/tickwire/internal/private"
	"github.com/tickwire/tickwire/internal/text"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/sqlstore"
)

// matchmakerLogins turns flags, files and the environment into an Auth. Secrets
// are never flags, which other users of a machine can read.
type matchmakerLogins struct {
	in                                      *invocation
	auth                                    *matchmaker.Auth
	secretFile, credentialFile, metricsFile string
	metricsCredentials                      []string
}

func matchmakerLoginFlags(in *invocation, auth *matchmaker.Auth) *matchmakerLogins {
	l := &matchmakerLogins{in: in, auth: auth}
	in.flags.BoolVar(&auth.Guests, "guests", false, "let anyone play without an account; with no login set, only programs that you run on this machine can")
	in.flags.StringVar(&l.secretFile, "jwt-secret-file", "", "verify players' JWTs with the secret in this `FILE` (default $TICKWIRE_JWT_SECRET)")
	in.flags.StringVar(&auth.JWKS, "jwks", "", "verify players' JWTs with the keys at this `URL`")
	in.flags.StringVar(&auth.Issuer, "jwt-issuer", "", "the `ISSUER` that a JWT must name")
	in.flags.StringVar(&auth.Audience, "jwt-audience", "", "the `AUDIENCE` that a JWT must name; required with --jwks")
	in.flags.StringVar(&l.credentialFile, "server-credential-file", "",
		"game servers' credentials, one a line, in this `FILE` (default $TICKWIRE_SERVER_CREDENTIAL, or one made beside a SQLite file)")
	in.flags.StringVar(&l.metricsFile, "metrics-credential-file", "",
		"credentials that open only /metrics, one a line, in this `FILE` (default $TICKWIRE_METRICS_CREDENTIAL)")
	return l
}

// secretLines returns the lines of a file, or without one of a variable.
func secretLines(path, variable string) ([]string, error) {
	if path != "" {
		return text.ReadSecrets(path)
	}
	data, err := text.Decode([]byte(os.Getenv(variable)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", variable, err)
	}
	return text.Secrets(data), nil
}

func (l *matchmakerLogins) resolve(addr string) error {
	secrets, err := secretLines(l.secretFile, "TICKWIRE_JWT_SECRET")
	if err != nil {
		return err
	} else if len(secrets) > 1 {
		return errors.New("the JWT secret must be one line; for public keys, use --jwks")
	} else if len(secrets) == 1 {
		l.auth.Secret = []byte(secrets[0])
	}
	if l.auth.ServerCredentials, err = secretLines(l.credentialFile, "TICKWIRE_SERVER_CREDENTIAL"); err != nil {
		return err
	}
	if l.metricsCredentials, err = secretLines(l.metricsFile, "TICKWIRE_METRICS_CREDENTIAL"); err != nil {
		return err
	}
	if slices.ContainsFunc(l.metricsCredentials, func(c string) bool { return len(c) < 16 }) {
		return errors.New("a credential for metrics needs 16 bytes or more")
	}
	if l.auth.Guests || l.auth.Secret != nil || l.auth.JWKS != "" {
		return nil
	}
	l.auth.DevGuests = origin.IsLoopback(addr) && !l.in.given("guests")
	if !l.auth.DevGuests {
		return usagef("no player could log in; give --guests, --jwt-secret-file or --jwks")
	}
	l.in.log.Info("only programs that you run on this machine may play; for browsers and other people, give --guests or a login")
	return nil
}

// guardMetrics lets a scraper in by a credential of its own, or by a game server's. A matchmaker
// that no player can log in to counts only its developer's own programs, and so has nothing to hide.
func (l *matchmakerLogins) guardMetrics(next http.Handler) http.Handler {
	if l.auth.DevGuests && len(l.metricsCredentials) == 0 {
		return next
	}
	credentials := slices.Concat(l.metricsCredentials, l.auth.ServerCredentials)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		offered := []byte(r.Header.Get("Authorization"))
		if slices.ContainsFunc(credentials, func(c string) bool { return subtle.ConstantTimeCompare(offered, []byte("Bearer "+c)) == 1 }) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, `send "Authorization: Bearer CREDENTIAL", with one from --metrics-credential-file or a game server's`, http.StatusUnauthorized)
	})
}

// ensureCredential makes one for a single machine. Replicas must be given theirs.
func (l *matchmakerLogins) ensureCredential(database string) (err error) {
	if len(l.auth.ServerCredentials) > 0 {
		return nil
	}
	if sqlstore.IsPostgres(database) {
		l.in.log.Warn("no game server can register; set --server-credential-file or TICKWIRE_SERVER_CREDENTIAL")
		return nil
	}
	path := database + ".credential"
	if file, err := private.Create(path); err == nil {
		_, err = fmt.Fprintln(file, rand.Text())
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	l.in.log.Info("game servers register with the credential in this file", "file", path)
	l.auth.ServerCredentials, err = secretLines(path, "")
	return err
}
