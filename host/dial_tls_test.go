//go:build !js

package host_test

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
)

func TestADialersTLSCoversItsBackend(t *testing.T) {
	backend := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "log in first", http.StatusUnauthorized)
	}))
	defer backend.Close()
	dialer := host.Dialer{TLS: &tls.Config{RootCAs: backend.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}}
	_, err := dialer.Dial(t.Context(), tickwire.NewGame("any"), host.Backend{URL: backend.URL})
	if err == nil || !strings.Contains(err.Error(), "log in first") {
		t.Fatal(err)
	}
}

// A back end behind a proxy that ends TLS often redirects to its own plain address.
func TestALoginIsNotRedirectedOutOfTLS(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%q was sent in the clear", r.Header.Get("Authorization"))
	}))
	defer plain.Close()
	backend := httptest.NewTLSServer(http.RedirectHandler(plain.URL, http.StatusPermanentRedirect))
	defer backend.Close()
	dialer := host.Dialer{TLS: &tls.Config{RootCAs: backend.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}}
	_, err := dialer.Dial(t.Context(), tickwire.NewGame("any"), host.Backend{URL: backend.URL, Header: map[string]string{"Authorization": "Bearer ada"}})
	if err == nil || !strings.Contains(err.Error(), "from https to http") {
		t.Fatal(err)
	}
}
