package matchmaker_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match/internal/store"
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

type timedRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (r *timedRecorder) SetWriteDeadline(deadline time.Time) error {
	r.deadline = deadline
	return nil
}

func TestEveryAnswerHasADeadline(t *testing.T) {
	w := newWorld(t, matchmaker.Config{Origins: []string{"*"}}, inMemory())
	for _, line := range []string{"GET /healthz", "GET /openapi.json", "GET /nothing", "GET /v1/me", "OPTIONS /v1/me"} {
		method, path, _ := strings.Cut(line, " ")
		r, response := httptest.NewRequest(method, path, nil), &timedRecorder{ResponseRecorder: httptest.NewRecorder()}
		r.Header.Set("Origin", "https://game.test")
		if w.ServeHTTP(response, r); response.deadline.IsZero() {
			t.Errorf("%s has none", line)
		}
	}
}

// hesitant undoes each change once, as a database does after a conflict.
type hesitant struct{ *store.Memory }

func (h hesitant) Update(ctx context.Context, f func(store.Tx) error) error {
	_ = h.Memory.Update(ctx, func(tx store.Tx) error { _ = f(tx); return context.Canceled })
	return h.Memory.Update(ctx, f)
}

func TestARetriedTransactionIsCounted(t *testing.T) {
	w := newWorld(t, matchmaker.Config{}, func() matchmaker.Store { return hesitant{new(store.Memory)} })
	before := w.Stats().Events["store_retried"]
	w.queue("duel", "a")
	w.equal("retries", w.Stats().Events["store_retried"]-before, 1)
}
