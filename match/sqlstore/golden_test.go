//go:build !js

package sqlstore_test

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/testdb"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/rating"
	"github.com/tickwire/tickwire/token"
)

// A golden database is a dump of one that fill left in mid-service. Every later release
// must open it and carry on. Never write it again: add another. PostgreSQL's comes from
// "pg_dump --inserts", less its settings and the name of its schema.
var newGolden = flag.String("new-golden", "", "write a golden database of this release to a file")

func goldenService(t *testing.T, source string) *matchmaker.Service {
	service, err := matchmaker.New(t.Context(), matchmaker.Config{
		Store: open(t, source), Rating: rating.Elo{}, Auth: matchmaker.Auth{Guests: true},
		Modes: []matchmaker.Mode{{Name: "duel", Pools: []string{"", "v1"}}, {Name: "peer", Peer: true}}, Relays: []matchmaker.Relay{{Address: "relay.test:7778"}},
		Now: func() time.Time { return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC) },
	})
	check(t, err)
	t.Cleanup(service.Close)
	return service
}

func got[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestGoldenDatabase(t *testing.T) {
	if *newGolden != "" {
		writeGolden(t)
	}
	restore := func(t *testing.T, source, dump string) *matchmaker.Service {
		got(openRaw(t, source).Exec(string(got(os.ReadFile(dump)))))
		return goldenService(t, source)
	}
	t.Run("sqlite", func(t *testing.T) { carryOn(t, restore(t, testdb.SQLite(t), "testdata/version1.sql")) })
	t.Run("postgres", func(t *testing.T) {
		service := restore(t, testdb.Postgres(t), "testdata/version1.postgres.sql")
		carryOn(t, service)
		server := httptest.NewServer(service)
		defer server.Close()
		if guest := got((&match.Client{URL: server.URL, Token: goldenGuest}).Status(t.Context())).Player; guest.Name != "Zoë" {
			t.Errorf("the guest is %+v", guest)
		}
	})
}

// goldenGuest is a login that was signed with the key in version1.postgres.sql.
const goldenGuest = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJpc3MiOiJ0aWNrd2lyZS1ndWVzdCIsInN1YiI6Imd1ZXN0OkNCNVFHWkRHTEE1SzZFM0tSTUkzQVVDMzQ2IiwiZXhwIjoxNzk4NzYxNjAwLCJuYW1lIjoiWm_DqyJ9.zyBED1vLi8UsMhwatIIP6EPnK4hRcxHyhs13GCTbbPg"

func carryOn(t *testing.T, service *matchmaker.Service) {
	ctx := t.Context()
	as := func(id string) *match.Client { return service.Client(match.Player{ID: id}) }
	status := func(id string) match.Status { return got(as(id).Status(ctx)) }

	past, hosted, peers, lobby := got(as("a").History(ctx, "", "")).Matches[0], status("c").Match, status("p").Match, status("owner").Lobby
	_, team := hosted.Find("c")
	scores := []float64{float64(1 - team), float64(team)}
	got(service.ServerClient("s").Match(ctx, hosted.ID))
	grant := got(as("c").Grants(hosted.ID)(ctx))
	got(service.ServerClient("s").Report(ctx, hosted.ID, match.Result{Scores: scores}))
	invitation := got(as("q").Access(ctx, status("q").Match.ID)).Invitation
	got(as("w2").Queue(ctx, match.Request{Pool: "v1"}))
	check(t, service.Pass(ctx))

	have := fmt.Sprintln(past.State, past.Result.Details, got(as("a").Standing(ctx, "", "")).Value, grant.Endpoints[0].Address,
		got(as("c").Standing(ctx, "", "")).Value, peers == nil, invitation.Code.IsZero(),
		got(as("q").Report(ctx, status("q").Match.ID, match.Result{Void: true})).State, lobby.Name, lobby.Tags, status("w1").Ticket.Starting)
	if want := "finished map[map:dunes] 1516 192.0.2.1:7777 1516 true false finished Zoë's map[map:caves] true\n"; have != want {
		t.Errorf("got  %swant %s", have, want)
	}
}

func writeGolden(t *testing.T) {
	source := testdb.SQLite(t)
	fill(t, source)
	check(t, os.WriteFile(*newGolden, []byte(dump(t.Context(), t, source)), 0o644))
}

func fill(t *testing.T, source string) {
	ctx, service := t.Context(), goldenService(t, source)
	as := func(id string) *match.Client { return service.Client(match.Player{ID: id}) }
	server := service.ServerClient("s")
	play := func(mode, first, second string) match.Match {
		got(server.Heartbeat(ctx, match.ServerInfo{Capacity: 4}))
		got(as(first).Queue(ctx, match.Request{Mode: mode}))
		got(as(second).Queue(ctx, match.Request{Mode: mode}))
		check(t, service.Pass(ctx))
		for _, m := range got(server.Heartbeat(ctx, match.ServerInfo{Capacity: 4})).Matches {
			got(server.Accept(ctx, m.ID, match.Acceptance{Key: token.Key{1}.Hex(), Endpoints: []token.Endpoint{{Transport: token.UDP, Address: "192.0.2.1:7777"}}}))
		}
		return got(as(first).Wait(ctx))
	}
	m := play("duel", "a", "b")
	_, team := m.Find("a")
	got(server.Report(ctx, m.ID, match.Result{Scores: []float64{float64(1 - team), float64(team)}, Details: map[string]string{"map": "dunes"}}))
	play("duel", "c", "d")
	got(as("p").Report(ctx, play("peer", "p", "q").ID, match.Result{Void: true}))
	got(as("w1").Queue(ctx, match.Request{Pool: "v1", Pings: match.Pings{"eu": 20}}))
	got(as("owner").CreateLobby(ctx, match.LobbySettings{Name: "Zoë's", Tags: map[string]string{"map": "caves"}}))
}

func dump(ctx context.Context, t *testing.T, source string) string {
	db := openRaw(t, source)
	column := func(query string) (values []string) {
		rows := got(db.QueryContext(ctx, query))
		defer rows.Close()
		for rows.Next() {
			values = append(values, "")
			check(t, rows.Scan(&values[len(values)-1]))
		}
		return values
	}
	statements := column("SELECT sql FROM sqlite_schema WHERE name LIKE 'tickwire%'")
	for _, table := range column("SELECT name FROM sqlite_schema WHERE name LIKE 'tickwire%' AND type = 'table'") {
		values := strings.Join(column("SELECT 'quote(' || name || ')' FROM pragma_table_info('"+table+"')"), " || ', ' || ")
		statements = append(statements, column("SELECT 'INSERT INTO "+table+" VALUES (' || "+values+" || ')' FROM "+table)...)
	}
	return strings.Join(statements, ";\n") + ";\n"
}
