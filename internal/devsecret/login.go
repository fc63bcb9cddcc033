//go:build !js

package devsecret

import (
	"crypto/rand"
	"crypto/subtle"
	_ "embed"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	cookieName   = "tickwire-dev"
	browserScope = "browser"
	cookieLife   = 7 * 24 * time.Hour
	maxForm      = 1 << 10
)

//go:embed login.html
var loginPage []byte

// unusedCodes holds what LoginQuery has given out.
var unusedCodes sync.Map

// LoginQuery returns a URL query with which Admit, in this process, lets one browser in.
// It works once, since a link shows in the list of processes and in a browser's history.
func LoginQuery() string {
	code := rand.Text()
	unusedCodes.Store(code, nil)
	return "login=" + code
}

// Admit reports whether a request for a page is Proven, or follows a LoginQuery. If not,
// it has answered, with a form that asks for the secret.
func Admit(w http.ResponseWriter, r *http.Request) bool {
	if _, invited := unusedCodes.LoadAndDelete(r.URL.Query().Get("login")); invited {
		return setCookie(w, r)
	}
	if Proven(r) {
		return true
	}
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	if !pastedSecret(w, r) {
		header.Set("Content-Type", "text/html; charset=utf-8")
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; form-action 'self'")
		w.WriteHeader(http.StatusForbidden)
		_, _ = w.Write(loginPage) // a browser that left needs none
	} else if setCookie(w, r) {
		// Only the query is named, as the path may have lost a prefix.
		header.Set("Location", "?"+r.URL.RawQuery)
		w.WriteHeader(http.StatusSeeOther)
	}
	return false
}

// pastedSecret loads the secret whatever the request, so that the form names a file that exists.
func pastedSecret(w http.ResponseWriter, r *http.Request) bool {
	secret, err := load()
	if err != nil {
		slog.Warn("no browser can log in", "err", err)
		return false
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	pasted := strings.TrimSpace(r.PostFormValue("secret"))
	return subtle.ConstantTimeCompare([]byte(pasted), []byte(secret)) == 1
}

// setCookie has answered with the error, if it reports false.
func setCookie(w http.ResponseWriter, r *http.Request) bool {
	secret, err := load()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return false
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: sign(secret, browserScope, time.Now().Add(cookieLife).Unix()),
		Path: "/", MaxAge: int(cookieLife.Seconds()), HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteStrictMode,
	})
	return true
}
