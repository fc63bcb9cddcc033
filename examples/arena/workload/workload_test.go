package workload_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/workload"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/replay"
)

var reference = netsim.MustParse(netsim.Reference)

func start(t testing.TB, config workload.Config) *workload.Match {
	t.Helper()
	config.Server.Room.Log = slog.New(slog.DiscardHandler)
	m, err := workload.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := m.World.Close(); err != nil {
			t.Error(err)
		}
	})
	return m
}

func play(t *testing.T, length time.Duration, config workload.Config) workload.Report {
	t.Helper()
	m := start(t, config)
	m.World.Run(length)
	t.Logf("%+v", m.Report())
	return m.Report()
}

// shorter cuts a match down in short mode.
func shorter(length time.Duration) time.Duration {
	if testing.Short() {
		return min(length, 10*time.Second)
	}
	return length
}

func Example() {
	match, err := workload.New(workload.Config{Players: 2, Net: netsim.MustParse("mobile")})
	if err != nil {
		panic(err)
	}
	match.World.Run(3 * time.Second)
	fmt.Println(match.Report().Connected, "connected")
	// Output: 2 connected
}

func TestReferenceLink(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes of play")
	}
	shots := 0
	for seed := uint64(1); seed <= 3; seed++ {
		m := start(t, workload.Config{Players: 8, Seed: seed, Net: reference})
		corrected := map[string]int{}
		m.Players[0].Client.OnCorrection(func(c tickwire.Correction) { corrected[c.Type]++ })
		m.World.Run(2 * time.Minute)
		r := m.Report()
		t.Logf("%+v; one client's corrections: %v", r, corrected)
		shots += r.Shots
		// Light takes 50 ms, so a smaller delay would be a fault in the scoring.
		for name, ok := range map[string]bool{
			"connections":   r.Connected == 8 && r.Disconnects == 0 && r.Resumes == 0,
			"missed inputs": r.InputsMissedPercent <= 0.1,
			"input delay":   r.InputDelayMs > 50 && r.InputDelayMs <= 110,
			"view delay":    r.ViewDelayMs > 50 && r.ViewDelayMs <= 110,
			"extrapolation": r.ExtrapolatedPercent <= 1,
			"hit agreement": r.HitAgreementPercent >= 99.5 && r.Hits > r.Shots/4 && r.Hits < r.Shots*3/4,
			"own movement":  corrected["player"] <= 15,
			"presses":       r.Presses > r.Shots && r.PressesLost == 0,
			"pop-in":        r.PopInPercent <= 2,
			"bytes":         r.DownBytesPerSecond <= 4800 && r.UpBytesPerSecond <= 3500,
		} {
			if !ok {
				t.Errorf("seed %d misses its target for %s", seed, name)
			}
		}
	}
	if shots < 1000 {
		t.Errorf("only %d shots", shots)
	}
}

func TestHitsDisagreeWithoutLagCompensation(t *testing.T) {
	r := play(t, shorter(30*time.Second), workload.Config{Players: 8, Seed: 1, Net: reference, NoRewind: true})
	if r.Shots < 20 || r.HitAgreementPercent > 80 {
		t.Errorf("%v%% of %d shots agree", r.HitAgreementPercent, r.Shots)
	}
}

func TestALonePlayerIsNeverCorrected(t *testing.T) {
	for _, network := range []string{"lan", "rtt=100ms,jitter=10ms"} {
		m := start(t, workload.Config{Players: 1, Seed: 1, Net: netsim.MustParse(network)})
		m.Players[0].Client.OnCorrection(func(c tickwire.Correction) { t.Errorf("%s: %+v", network, c) })
		rolling := 0
		m.Room.OnTick(func(s *tickwire.Step) {
			for _, ball := range arena.Balls.All(s) {
				if ball.VX != 0 {
					rolling++
				}
			}
		})
		m.World.Run(2 * time.Minute)
		if r := m.Report(); rolling < 1000 || r.CorrectionsPerMinute != 0 {
			t.Errorf("%s: the ball rolled on %d ticks: %+v", network, rolling, r)
		}
	}
}

func TestRecordedLinks(t *testing.T) {
	for name, length := range map[string]time.Duration{"ATT-LTE-driving-2016": 120 * time.Second, "Verizon-LTE-short": 140 * time.Second} {
		trace := filepath.Join(testenv.Shared(t, "data", "links"), name)
		spec := netsim.MustParse(fmt.Sprintf("rtt=40ms,up=%s.up,down=%s.down", trace, trace))
		r := play(t, shorter(length), workload.Config{Players: 3, Seed: 1, Net: spec})
		if r.Disconnects > 0 || r.Connected != 3 {
			t.Errorf("%s lost a player", name)
		}
		if uint64(r.PressesLost) != r.PressesStale {
			t.Errorf("%s lost %d presses, and %d were stale", name, r.PressesLost, r.PressesStale)
		}
	}
}

func TestOnlyALongOutageLosesPresses(t *testing.T) {
	for net, loses := range map[string]bool{"rtt=30ms,loss=3%,burst=8": false, "awful": false, "rtt=30ms,blackout=8s+4s": true} {
		r := play(t, 20*time.Second, workload.Config{Players: 4, Seed: 1, Net: netsim.MustParse(net)})
		if r.Presses < 20 || (r.PressesLost > 0) != loses || uint64(r.PressesLost) != r.PressesStale {
			t.Errorf("%s: %d of %d presses lost, and %d stale", net, r.PressesLost, r.Presses, r.PressesStale)
		}
	}
}

func TestEveryPlayerResumesAfterABlackout(t *testing.T) {
	m := start(t, workload.Config{Players: 8, Seed: 1, Net: netsim.MustParse("rtt=100ms,jitter=10ms,loss=5%,blackout=3s+12s")})
	m.Room.OnLeave(func(p *tickwire.Peer, reason error) { t.Errorf("%s left: %v", p.Player(), reason) })
	expectAway := func(away bool) {
		t.Helper()
		for _, p := range m.Players {
			if _, card := arena.Cards.Of(p.Peer); card.Away != away || card.Body != p.Body {
				t.Errorf("at %v: %+v", m.World.Now(), card)
			}
		}
	}
	m.World.Run(9 * time.Second)
	expectAway(true)
	moved := map[tickwire.ID]bool{}
	m.Room.OnTick(func(s *tickwire.Step) {
		for id, p := range arena.Players.All(s) {
			moved[id] = moved[id] || p.VX != 0 || p.VY != 0
		}
	})
	m.World.Run(5 * time.Second)
	for _, p := range m.Players {
		if !moved[p.Body] {
			t.Errorf("no bot took the seat of %s", p.Peer.Player())
		}
	}
	m.World.Run(6 * time.Second)
	expectAway(false)
	for _, p := range m.Players {
		if id, _, _ := arena.Players.Mine(p.Client); id != p.Body || p.Client.Stats().Resumes == 0 {
			t.Errorf("%s has body %d for %d, after %d resumes", p.Peer.Player(), id, p.Body, p.Client.Stats().Resumes)
		}
	}
	if r := m.Report(); r.Connected != 8 || r.Disconnects != 0 {
		t.Errorf("%+v", r)
	}
}

func TestARecordingVerifies(t *testing.T) {
	var file bytes.Buffer
	config := workload.Config{Players: 6, Seed: 2, Net: reference}
	config.Server = server.Config{Map: "Cloister", Round: 12 * time.Second, MinPlayers: 2, Room: tickwire.RoomConfig{Record: &file}}
	m := start(t, config)
	m.World.At(4*time.Second, func() { m.Players[0].Machine.Suspend(8 * time.Second) })
	m.World.At(5*time.Second, func() { _ = arena.Say.Send(m.Players[1].Client, arena.Words{Text: "hello"}) })
	m.World.At(15*time.Second, m.Players[2].Client.Close)
	m.World.Run(25 * time.Second)
	if r := m.Report(); r.Kills == 0 || r.Resumes == 0 || arena.Level.Get(m.Room).Name != "Foundry" {
		t.Fatalf("the match was too dull to prove anything: %+v", r)
	}
	ticks, hash := m.Room.Tick(), m.Room.Hash()
	if err := m.World.Close(); err != nil {
		t.Fatal(err)
	}
	open := func() *replay.Reader {
		reader, err := replay.NewReader(bytes.NewReader(file.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		return reader
	}
	room, err := server.Verify(open())
	if err != nil || room.Tick() != ticks || room.Hash() != hash {
		t.Fatalf("got to tick %d of %d: %v", room.Tick(), ticks, err)
	}
	otherMap := open()
	otherMap.Header().Meta["map"] = "Foundry"
	if _, err := server.Verify(otherMap); !errors.Is(err, tickwire.ErrDiverged) {
		t.Errorf("on another map: %v", err)
	}
}

func TestTheSameSeedGivesTheSameReport(t *testing.T) {
	config := workload.Config{Players: 4, Seed: 7, Net: netsim.MustParse("awful")}
	first, again := play(t, 5*time.Second, config), play(t, 5*time.Second, config)
	config.Seed++
	other := play(t, 5*time.Second, config)
	if other.Seed = first.Seed; first != again || first == other {
		t.Error("the seed, and only the seed, should decide")
	}
}
