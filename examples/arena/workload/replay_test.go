package workload_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/examples/arena/server"
	"github.com/tickwire/tickwire/examples/arena/workload"
	"github.com/tickwire/tickwire/replay"
)

func TestEachDeathHasAKillcamThatEndsBeforeTheRespawn(t *testing.T) {
	t.Parallel()
	m := start(t, workload.Config{Players: 8, Seed: 1, Net: reference, Server: server.Config{Killcam: true}})
	var deaths, seenDying int
	for _, p := range m.Players {
		cam := p.Client.Killcam()
		var health uint8
		m.World.Every(time.Second/60, func() {
			was := health
			health = 0
			if cam.Status() != tickwire.Playing {
				return
			}
			if _, now, _ := arena.Players.Mine(p.Client); now.Health > 0 && was > 0 {
				t.Errorf("at %v a living player has a killcam", m.World.Now())
			}
			for id, other := range arena.Players.Latest(cam) {
				if id != p.Body && other.Ammo > 0 {
					t.Errorf("a killcam has another's ammunition: %+v", other)
				}
			}
			watching, _ := cam.Watching()
			_, then, _ := arena.Players.Mine(cam)
			if _, killer := arena.Players.Drawn(cam, watching.Killer); killer && was > 0 && then.Health == 0 {
				seenDying++
			}
			health = then.Health
		})
	}
	const length = 30 * time.Second
	arena.Killed.Handle(m.Room, func(arena.Kill) {
		if m.World.Now() < length-2500*time.Millisecond {
			deaths++
		}
	})
	m.World.Run(length)
	r := m.Report()
	if deaths < 5 || seenDying < deaths || r.HitAgreementPercent < 99.5 || r.PressesLost > 0 {
		t.Errorf("%d of %d saw themselves die: %+v", seenDying, deaths, r)
	}
}

// BenchmarkSeek goes to random times in an hour of eight bots.
func BenchmarkSeek(b *testing.B) {
	var file bytes.Buffer
	config := server.Config{Room: tickwire.RoomConfig{Saving: true, Record: &file}, Round: 3 * time.Minute}
	m, err := workload.New(workload.Config{Players: 8, Seed: 1, Net: reference, Server: config})
	must(b, err)
	m.World.Run(time.Hour)
	must(b, m.World.Close())
	open := func() (*tickwire.Playback, *tickwire.Room) {
		reader, err := replay.NewReader(bytes.NewReader(file.Bytes()))
		must(b, err)
		playback, err := tickwire.NewPlayback(reader)
		must(b, err)
		room, err := server.NewPlaybackRoom(playback.Config())
		must(b, err)
		return playback, room
	}
	playback, room := open()
	began := time.Now()
	must(b, playback.Verify(room))
	whole := time.Since(began)

	playback, room = open()
	random, most := rand.New(rand.NewPCG(1, 1)), uint64(0)
	for b.Loop() {
		before, ticks := room, room.Stats().Ticks
		room, err = playback.Seek(room, time.Duration(random.Int64N(int64(time.Hour))), server.NewPlaybackRoom)
		must(b, err)
		if room != before {
			ticks = 0
		}
		most = max(most, room.Stats().Ticks-ticks)
	}
	b.ReportMetric(float64(most)/60, "most-seconds-simulated")
	b.ReportMetric(float64(whole)*float64(b.N)/float64(b.Elapsed()), "seeks/whole-playback")
	b.ReportMetric(float64(file.Len())/1e6, "MB")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
