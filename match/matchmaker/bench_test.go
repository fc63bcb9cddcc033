package matchmaker_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
	"github.com/tickwire/tickwire/match/internal/testdb"
	"github.com/tickwire/tickwire/match/matchmaker"
	"github.com/tickwire/tickwire/match/sqlstore"
)

type withoutWrites struct{ store.Store }

func (withoutWrites) Update(context.Context, func(store.Tx) error) error { return nil }

// crowded returns a service that skips its writes. So every pass reads and pairs all of
// its tickets, and changes nothing.
func crowded(b *testing.B, db matchmaker.Store, tickets int) *matchmaker.Service {
	b.Cleanup(func() { _ = db.Close() })
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	must(0, db.(store.Store).Update(b.Context(), func(tx store.Tx) error {
		for i := range tickets {
			id := fmt.Sprint(i)
			tx.Tickets().Put(id, &store.Ticket{
				ID: id, Request: match.Request{Mode: "duel", Pings: match.Pings{"eu": 10 + random.IntN(80), "us": 60 + random.IntN(80)}},
				Players: []match.Participant{{Player: match.Player{ID: id}, Rating: 1500 + 300*random.NormFloat64()}},
				Since:   now.Add(-time.Duration(random.Int64N(int64(30 * time.Second)))),
			})
			tx.Players().Put(id, &store.Player{Player: match.Player{ID: id}, Seen: now, Ticket: id})
		}
		tx.Servers().Put("s", &store.Server{ID: "s", ServerInfo: match.ServerInfo{Region: "eu", Capacity: 1}, Seen: now})
		return nil
	}))(b)
	db = withoutWrites{db.(store.Store)}
	return must(matchmaker.New(b.Context(), matchmaker.Config{Store: db, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return now }}))(b)
}

// BenchmarkPassGrowth reports the cost of a whole pass over 100,000 tickets,
// storage included, as a multiple of one over 10,000.
func BenchmarkPassGrowth(b *testing.B) {
	for _, kind := range []string{"memory", "sqlite", "postgres"} {
		b.Run(kind, func(b *testing.B) {
			open := func() matchmaker.Store {
				switch kind {
				case "sqlite":
					return must(sqlstore.Open(b.Context(), testdb.SQLite(b)))(b)
				case "postgres":
					return must(sqlstore.Open(b.Context(), testdb.Postgres(b)))(b)
				}
				return new(store.Memory)
			}
			services := [2]*matchmaker.Service{crowded(b, open(), 10_000), crowded(b, open(), 100_000)}
			var took [2]time.Duration
			for b.Loop() {
				for i, repeats := range []time.Duration{10, 1} {
					start := time.Now()
					for range repeats {
						must(0, services[i].Pass(b.Context()))(b)
					}
					took[i] += time.Since(start) / repeats
				}
			}
			b.ReportMetric(took[1].Seconds()*1000/float64(b.N), "ms/100k")
			b.ReportMetric(float64(took[1])/float64(took[0]), "growth")
		})
	}
}
