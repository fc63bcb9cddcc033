//go:build !js

package host_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
)

func TestABackEndsGiantAnswerCostsLittle(t *testing.T) {
	giant := make([]byte, 32<<20)
	backEnd := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(giant) }))
	defer backEnd.Close()
	testenv.AllocatesAtMost(t, "the answer", 4<<20, func() {
		if _, err := (host.Backend{URL: backEnd.URL}).Grant(t.Context()); err == nil || !strings.Contains(err.Error(), "more than") {
			t.Errorf("got %v", err)
		}
	})
}
