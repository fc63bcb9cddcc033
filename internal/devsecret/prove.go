//go:build !js

package devsecret

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/origin"
)

const proofLife = time.Minute

// Prove returns the value of Header for a request to a URL, or nothing if that is not
// on this machine. Whoever listens there learns only a way into that port, for a minute.
func Prove(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || !origin.IsLoopback(u.Host) {
		return "", nil // the request itself reports a bad URL
	}
	secret, err := load()
	if err != nil {
		return "", err
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return sign(secret, "port "+port, time.Now().Add(proofLife).Unix()), nil
}

// Proven reports whether a request comes from this machine's user: from a program that
// called Prove, or from a browser that Admit has let in. A browser sends its cookie
// whichever page asks, so the caller must check the Origin too.
func Proven(r *http.Request) bool {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		if verify(r.Header.Get(Header), "port "+strconv.Itoa(local.Port)) {
			return true
		}
	}
	cookie, err := r.Cookie(cookieName)
	return err == nil && verify(cookie.Value, browserScope)
}

func sign(secret, scope string, expiry int64) string {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%s until %d", scope, expiry)
	return fmt.Sprintf("%d.%x", expiry, mac.Sum(nil))
}

func verify(proof, scope string) bool {
	until, _, _ := strings.Cut(proof, ".")
	expiry, err := strconv.ParseInt(until, 10, 64)
	if err != nil || time.Now().Unix() > expiry {
		return false
	}
	secret, err := load()
	return err == nil && hmac.Equal([]byte(proof), []byte(sign(secret, scope, expiry)))
}
