//go:build !js

package host

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/tickwire/tickwire/internal/devsecret"
	"github.com/tickwire/tickwire/internal/origin"
)

const loginPath = "/tickwire/login"

// LoginURL returns a link to one of the server's pages, such as "/debug/", that first
// logs a browser in as the user who runs the server. It works once, on this machine. That
// browser may then open a debugger, and ask for a development token with any role.
func (s *Server) LoginURL(path string) string {
	return s.URL() + loginPath + "?" + devsecret.LoginQuery() + "&next=" + url.QueryEscape(path)
}

func serveLogin(w http.ResponseWriter, r *http.Request) {
	if looksLocal(r) && !devsecret.Admit(w, r) {
		return
	}
	// Only a path is taken, so that no link can lead on to another site.
	next := url.URL{Path: "/" + strings.TrimLeft(r.URL.Query().Get("next"), "/")}
	http.Redirect(w, r, next.EscapedPath(), http.StatusSeeOther)
}

// looksLocal refuses other machines, the proxies that own up, and a page whose own host
// name was pointed at loopback. It proves nothing, since other proxies pass.
func looksLocal(r *http.Request) bool {
	for _, header := range []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"} {
		if r.Header.Get(header) != "" {
			return false
		}
	}
	return origin.IsLoopback(r.RemoteAddr) && origin.IsLoopback(r.Host)
}

// fromOwner reports whether the user who runs the server is asking. A page in
// Config.Origins may play, but does not speak for them.
func fromOwner(r *http.Request) bool {
	return looksLocal(r) && origin.Allowed(r.Header.Get("Origin"), r.Host, nil) && devsecret.Proven(r)
}

func ownerOnly(what string) error {
	return fmt.Errorf("%s is only for the user who runs the server: ask from their machine and account, and in a browser log in at %s first", what, loginPath)
}
