//go:build unix

package sqlstore_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/token"
)

const crashCredential = "a credential for servers"

// replicas is two matchmaker processes behind a balancer that picks at random.
type replicas struct {
	source    string
	processes [2]*testenv.Process
	addresses [2]atomic.Pointer[string]
	cut       atomic.Int64
}

func (r *replicas) start(t *testing.T, i int) {
	r.processes[i] = testenv.Start(t, "matchmaker", "--listen", "localhost:0", "--db", r.source, "--system", "elo", "--interval", "20ms",
		"--mode", "duel=1v1,max-gap=1e9,max-gain=1e9", "--player-rate", "1e6", "--client-timeout", "10m", "--server-timeout", "10m")
	r.addresses[i].Store(new("http://" + r.processes[i].Addr()))
}

func (r *replicas) transport(ctx context.Context, call match.Call) (int, io.ReadCloser, error) {
	i := rand.IntN(2)
	address := r.addresses[i].Load()
	if address == nil {
		address = r.addresses[1-i].Load()
	}
	if address == nil {
		return 0, nil, io.ErrUnexpectedEOF
	}
	call.URL = *address + call.URL
	status, body, err := match.HTTPTransport(http.DefaultClient)(ctx, call)
	if err != nil && ctx.Err() == nil {
		r.cut.Add(1)
	}
	return status, body, err
}

func (r *replicas) kill(i int) {
	r.addresses[i].Store(nil)
	r.processes[i].Stop(syscall.SIGKILL)
}

// referee is a game server that plays no game, and remembers what it was told.
type referee struct {
	*testing.T
	api *match.ServerClient

	mu           sync.Mutex
	seen         map[string]bool
	playing      map[string]string // player to match
	acknowledged map[string]match.Result
}

func (r *referee) host(ctx context.Context, id string) {
	acceptance := match.Acceptance{Key: token.NewKey().Hex(), Endpoints: []token.Endpoint{{Transport: token.UDP, Address: "192.0.2.1:7777"}}}
	m, err := insist(func() (match.Match, error) { return r.api.Accept(ctx, id, acceptance) })
	if err != nil {
		return // it was called off
	}
	r.mu.Lock()
	for _, p := range slices.Concat(m.Teams...) {
		if other := r.playing[p.ID]; other != "" {
			r.Errorf("%s is in matches %s and %s", p.ID, other, id)
		}
		r.playing[p.ID] = id
	}
	r.mu.Unlock()
	time.Sleep(rand.N(50 * time.Millisecond))
	r.mu.Lock()
	delete(r.playing, m.Teams[0][0].ID)
	delete(r.playing, m.Teams[1][0].ID)
	r.mu.Unlock()
	result := match.Result{Scores: []float64{rand.Float64(), rand.Float64()}}
	for range 1 + rand.IntN(2) {
		if _, err := insist(func() (match.Match, error) { return r.api.Report(ctx, id, result) }); err != nil {
			r.Errorf("reporting %s: %v", id, err)
		}
	}
	r.mu.Lock()
	r.acknowledged[id] = result
	r.mu.Unlock()
}

func (r *referee) results() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.acknowledged)
}

func insist[T any](call func() (T, error)) (T, error) {
	for {
		if v, err := call(); !match.Temporary(err) {
			return v, err
		}
	}
}

func TestReplicasKilledAtRandom(t *testing.T) {
	t.Setenv("TICKWIRE_SERVER_CREDENTIAL", crashCredential)
	kills := 12
	if testing.Short() {
		kills = 4
	}
	onBoth(t, func(t *testing.T, source string) {
		ctx, cluster := t.Context(), &replicas{source: source}
		cluster.start(t, 0)
		cluster.start(t, 1)
		ref := &referee{T: t, seen: map[string]bool{}, playing: map[string]string{}, acknowledged: map[string]match.Result{}}
		ref.api = &match.ServerClient{ID: "referee", Credential: crashCredential, Transport: cluster.transport}
		queueing, stopQueueing := context.WithCancel(ctx)
		hosting, stopHosting := context.WithCancel(ctx)
		var players, hosts sync.WaitGroup
		defer hosts.Wait()
		defer players.Wait()
		defer stopHosting()
		defer stopQueueing()
		var clients []*match.Client
		for i := range 16 {
			c := &match.Client{Transport: cluster.transport}
			got(c.Guest(ctx, fmt.Sprint(i)))
			clients = append(clients, c)
			players.Go(func() {
				for ; queueing.Err() == nil; time.Sleep(rand.N(60 * time.Millisecond)) {
					_, _ = c.Queue(ctx, match.Request{})
				}
				_, _ = insist(func() (int, error) { return 0, c.Cancel(ctx) })
			})
		}
		hosts.Go(func() {
			for ; hosting.Err() == nil; time.Sleep(10 * time.Millisecond) {
				assigned, _ := ref.api.Heartbeat(hosting, match.ServerInfo{Capacity: 100})
				for _, m := range assigned.Matches {
					if !ref.seen[m.ID] {
						ref.seen[m.ID] = true
						hosts.Go(func() { ref.host(ctx, m.ID) })
					}
				}
			}
		})

		for kill := range kills {
			before := ref.results()
			testenv.Eventually(t, "more results", func() bool { return ref.results() >= before+3 })
			time.Sleep(rand.N(100 * time.Millisecond))
			victims := [][]int{{0}, {1}, {rand.IntN(2)}, {0, 1}}[kill%4]
			for _, i := range victims {
				cluster.kill(i)
			}
			for _, i := range victims {
				cluster.start(t, i)
			}
		}
		stopQueueing()
		players.Wait()
		stopHosting()
		hosts.Wait()
		audit(t, clients, ref.acknowledged)
		t.Logf("%d rounds of kills cut %d calls; %d results were acknowledged", kills, cluster.cut.Load(), len(ref.acknowledged))
	})
}

// audit replays each player's history against the acknowledged results.
func audit(t *testing.T, clients []*match.Client, acknowledged map[string]match.Result) {
	seats := 0
	for _, c := range clients {
		standing := got(c.Standing(t.Context(), "", ""))
		var history []match.Match
		for before, more := "", true; more; more = before != "" {
			page := got(c.History(t.Context(), "", before))
			history, before = append(history, page.Matches...), page.Next
		}
		rating, free := 1500.0, time.Time{}
		for _, m := range slices.Backward(history) {
			p, team := m.Find(standing.ID)
			if m.Result == nil || !m.Result.Equal(acknowledged[m.ID]) || m.Created.Before(free) || math.Abs(p.Rating-rating) > 1e-6 {
				t.Fatalf("after a rating of %v and a match that ended at %v came %+v; acknowledged: %v", rating, free, m, acknowledged[m.ID])
			}
			if rating -= 32 / (1 + math.Pow(10, (m.Teams[1-team][0].Rating-rating)/400)); m.Result.Scores[team] > m.Result.Scores[1-team] {
				rating += 32
			}
			free = m.Ended
		}
		if seats += len(history); standing.Games != len(history) || math.Abs(standing.Value-rating) > 1e-6 {
			t.Errorf("%d matches should give %v, and the standing is %+v", len(history), rating, standing)
		}
	}
	if seats != 2*len(acknowledged) {
		t.Errorf("%d results were acknowledged, and histories hold %d seats", len(acknowledged), seats)
	}
}
