//go:build !js

package matchmaker_test

import (
	"database/sql"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/testdb"
	"github.com/tickwire/tickwire/match/matchmaker"
)

func (w *world) health() int { return w.request("", "GET", "/healthz", "").Code }

func TestHealthFailsWhileWritesDo(t *testing.T) {
	source := testdb.Postgres(t)
	w := newWorld(t, matchmaker.Config{}, opener(t, source))
	raw := must(sql.Open("pgx", source))(t)
	defer raw.Close()
	refuseRows := func(table string) (allow func()) {
		must(raw.Exec("ALTER TABLE " + table + " ADD CONSTRAINT no_room CHECK (false) NOT VALID"))(t)
		return func() { must(raw.Exec("ALTER TABLE " + table + " DROP CONSTRAINT no_room"))(t) }
	}
	w.gives(errOf(w.as("a").JoinLobby(w.Context(), "none")), match.ErrNotFound)
	w.equal("after a mere refusal", w.health(), 200)

	allow := refuseRows("tickwire_settings")
	w.advance(2 * time.Second)
	w.equal("with nobody writing", w.health(), 503)
	allow()
	w.advance(11 * time.Second)
	w.equal("once repaired", w.health(), 200)

	// A full disk still has room to overwrite a row.
	allow = refuseRows("tickwire_lobbies")
	w.gives(errOf(w.as("a").CreateLobby(w.Context(), match.LobbySettings{})), match.ErrUnavailable)
	w.advance(2 * time.Second)
	w.equal("when only some writes fail", w.health(), 503)
	allow()
	w.advance(9 * time.Second)
	w.equal("once repaired", w.health(), 200)
}
