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
