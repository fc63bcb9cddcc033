//go:build !js

package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/tickwire/tickwire/match/matchmaker"
)

// matchmakerLogins turns flags, files and the environment into an Auth. Secrets
// are never flags, which other users of a machine can read.
type matchmakerLogins struct {
	in                         *invocation
	auth                       *matchmaker.Auth
	secretFile, credentialFile string
}

func matchmakerLoginFlags(in *invocation, auth *matchmaker.Auth) *matchmakerLogins {
	l := &matchmakerLogins{in: in, auth: auth}
	in.flags.BoolVar(&auth.Guests, "guests", false, "let anyone play without an account; on by default on loopback when no other login is set")
	in.flags.StringVar(&l.secretFile, "jwt-secret-file", "", "verify players' JWTs with the secret in this `FILE` (default $TICKWIRE_JWT_SECRET)")
	in.flags.StringVar(&auth.JWKS, "jwks", "", "verify players' JWTs with the keys at this `URL`")
	in.flags.StringVar(&auth.Issuer, "jwt-issuer", "", "the `ISSUER` that a JWT must name")
	in.flags.StringVar(&auth.Audience, "jwt-audience", "", "the `AUDIENCE` that a JWT must name; required with --jwks")
	in.flags.StringVar(&l.credentialFile, "server-credential-file", "",
		"game servers' credentials, one a line, in this `FILE` (default $TICKWIRE_SERVER_CREDENTIAL, or one made beside a SQLite file)")
	return l
}

// secretLines returns the lines of a file, or without one of a variable.
func secretLines(path, variable string) ([]string, error) {
	text := os.Getenv(variable)
	if path != "" {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if text = string(data); !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return nil, fmt.Errorf("%s is not UTF-8 text; save it as that", path)
		}
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\r' || r == '\n' }) {
		// A comment that passed for a credential would be an easy one to guess.
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") {
			lines = append(lines, line)
		}
	}
	if path != "" && len(lines) == 0 {
		return nil, fmt.Errorf("%s holds no secret", path)
	}
	return lines, nil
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
	if l.auth.Guests || l.auth.Secret != nil || l.auth.JWKS != "" {
		return nil
	}
	hostname, _, _ := net.SplitHostPort(addr)
	l.auth.Guests = hostname == "localhost" || net.ParseIP(hostname).IsLoopback()
	l.in.flags.Visit(func(f *flag.Flag) { l.auth.Guests = l.auth.Guests && f.Name != "guests" })
	if !l.auth.Guests {
		return usagef("no player could log in; give --guests, --jwt-secret-file or --jwks")
	}
	l.in.log.Info("guests may play, since this listens on loopback and has no other login")
	return nil
}

// ensureCredential makes one for a single machine. Replicas must be given theirs.
func (l *matchmakerLogins) ensureCredential(database string) (err error) {
	if len(l.auth.ServerCredentials) > 0 {
		return nil
	}
	if strings.Contains(database, "://") {
		l.in.log.Warn("no game server can register; set --server-credential-file or TICKWIRE_SERVER_CREDENTIAL")
		return nil
	}
	path := database + ".credential"
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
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
