package sim_test

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestASeedFixesEveryByte(t *testing.T) {
	transcript := func(seed uint64) string {
		s, digest := newStage(t, seed, "awful"), sha256.New()
		record := func(d sim.Datagram) bool {
			fmt.Fprint(digest, s.Now(), d.Addr)
			digest.Write(d.Bytes)
			return true
		}
		for i := range 6 {
			a := s.join(sim.ClientConfig{Paths: sim.UDP | sim.WebSocket, Blocked: sim.Path(i % 4), Filter: record})
			s.At(4*time.Second, a.process.ChangeAddress)
		}
		s.Run(10 * time.Second)
		return fmt.Sprintf("%x %x", digest.Sum(nil), s.room.Hash())
	}
	if first, again, other := transcript(1), transcript(1), transcript(2); first != again || first == other {
		t.Errorf("seeds 1, 1 and 2 gave\n%s\n%s\n%s", first, again, other)
	}
}

func TestFramesFollowTheClientsOwnClock(t *testing.T) {
	s := newStage(t, 1, "lan")
	frames, draws := 0, 0
	a := s.play(sim.ClientConfig{FrameRate: 144, Drift: 0.01, WallOffset: time.Hour, Frame: func() { frames++ }, Draw: func() { draws++ }}, time.Second)
	began := a.process.Now()
	frames, draws = 0, 0
	s.Run(10 * time.Second)
	if frames != 1454 || draws != frames || (a.process.Now()-began).Round(time.Microsecond) != 10100*time.Millisecond {
		t.Errorf("%d frames and %d draws in %v of the client's time", frames, draws, a.process.Now()-began)
	}
	if off := a.process.WorldTime(a.process.Now()) - s.Now(); off.Abs() > 1 || a.process.Wall().Sub(s.Wall()) != time.Hour {
		t.Errorf("the clocks convert with an error of %v", off)
	}
	a.process.Freeze(10 * time.Second)
	s.Run(10*time.Second - 1)
	if frames != 1454 || s.peer.Away() {
		t.Errorf("while frozen, the count reached %d frames", frames)
	}
}

func TestEachClientHasItsOwnChangeableLink(t *testing.T) {
	s := newStage(t, 1, "rtt=40ms")
	near, far := s.join(sim.ClientConfig{}), s.join(sim.ClientConfig{Net: netsim.MustParse("rtt=200ms")})
	streamed := s.join(sim.ClientConfig{Paths: sim.WebSocket})
	expect := func(want ...float64) {
		t.Helper()
		s.Run(10 * time.Second)
		for i, a := range []actor{near, far, streamed} {
			if got := a.Stats().RTT; math.Abs(got.Seconds()*1000-want[i]) > 5 {
				t.Errorf("at %v client %d has a round trip of %v, want %v ms", s.Now(), i, got, want[i])
			}
		}
	}
	expect(40, 200, 40)
	near.process.SetNet(netsim.MustParse("rtt=120ms;@10s rtt=20ms"))
	streamed.process.SetNet(netsim.MustParse("rtt=90ms"))
	expect(120, 200, 90)
	expect(20, 200, 90)
}

func TestTapSeesPlaintextAndTamperChangesIt(t *testing.T) {
	const forged = "forged words"
	s := newStage(t, 1, "")
	var tapped [2]strings.Builder
	var sealed strings.Builder
	tampering := false
	a := s.play(sim.ClientConfig{
		Tap:    func(d netsim.Direction, payload []byte) { tapped[d].Write(payload) },
		Filter: func(d sim.Datagram) bool { sealed.Write(d.Bytes); return true },
		Tamper: func(payload []byte) []byte {
			if tampering {
				return []byte(forged)
			}
			return payload
		},
	}, time.Second)
	s.Run(time.Second)
	inputs := s.room.Stats().Inputs
	tampering = true
	s.Run(500 * time.Millisecond)
	if got := s.room.Stats().Inputs - inputs; got > 5 {
		t.Errorf("%d of the game's own inputs got past Tamper", got)
	}
	traffic := a.process.Traffic()
	if !strings.Contains(tapped[netsim.Up].String(), forged) || strings.Contains(sealed.String(), forged) {
		t.Error("the tap missed the change, or the network could read it")
	}
	if traffic.Up.Bytes+traffic.Down.Bytes != uint64(sealed.Len()) || traffic.Up.Largest != 1078 {
		t.Errorf("%+v, though %d bytes were sent", traffic, sealed.Len())
	}
	// Besides the game's payloads there is a welcome, and perhaps one packet unread.
	if extra := int(traffic.Down.Plaintext) - tapped[netsim.Down].Len(); extra < 53 || extra > 100 {
		t.Errorf("%d bytes of plaintext were not tapped", extra)
	}
}

func TestManyRoomsCarryOnPastAPanic(t *testing.T) {
	var failures recordingT
	world := sim.Test(&failures, sim.Config{Log: slog.New(slog.DiscardHandler), Open: func(name string) (*tickwire.Room, error) {
		room := newRoom(tickwire.RoomConfig{})
		if name == "7" {
			room.After(time.Second, func() { panic("boom") })
		}
		return room, nil
	}})
	s := &stage{World: world, t: t}
	states := map[tickwire.Status]int{}
	rooms := 200
	if testing.Short() {
		rooms = 10
	}
	for i := range 4 * rooms {
		a := s.join(sim.ClientConfig{Room: fmt.Sprint(i / 4)})
		s.At(2*time.Second, func() { states[a.Status()]++ })
	}
	s.Run(2 * time.Second)
	if states[tickwire.Playing] != 4*(rooms-1) || states[tickwire.Closed] != 4 || len(s.Rooms()) != rooms-1 {
		t.Errorf("the clients are %v, in %d rooms", states, len(s.Rooms()))
	}
	if failures.cleanup(); !strings.Contains(failures.text, "boom") {
		t.Errorf("the test would have been told %q", failures.text)
	}
}

type recordingT struct {
	cleanup func()
	text    string
}

func (r *recordingT) Cleanup(f func())                  { r.cleanup = f }
func (r *recordingT) Errorf(format string, args ...any) { r.text += fmt.Sprintf(format, args...) }

// BenchmarkWorld reports simulated player-seconds for each real one.
func BenchmarkWorld(b *testing.B) {
	s := newStage(b, 1, "mobile")
	for range 8 {
		s.join(sim.ClientConfig{})
	}
	s.Run(30 * time.Second)
	b.ReportAllocs()
	for b.Loop() {
		s.Run(time.Second)
	}
	b.ReportMetric(8*float64(b.N)/b.Elapsed().Seconds(), "player-s/s")
}
