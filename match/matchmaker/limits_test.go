package matchmaker_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func TestGiantRequestsCostLittle(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Auth: logins}, inMemory())
	for _, c := range []struct {
		bearer, body string
		status       int
	}{
		{loginOf("a"), strings.Repeat(" ", 16<<20), http.StatusRequestEntityTooLarge},
		{loginOf("a"), `{"pings":` + strings.Repeat("[", 16_000), http.StatusBadRequest},
		{strings.Repeat("a.", 100_000), "{}", http.StatusUnauthorized},
	} {
		testenv.AllocatesAtMost(t, http.StatusText(c.status), 2<<20, func() {
			if got := w.request(c.bearer, "PUT", "/v1/me/ticket", c.body); got.Code != c.status {
				t.Errorf("got %d, want %d: %.200s", got.Code, c.status, got.Body)
			}
		})
	}
}
