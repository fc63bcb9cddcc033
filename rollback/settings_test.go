package rollback

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/replay"
)

func TestSetBridgeTakesEffectInPlay(t *testing.T) {
	for _, c := range []struct {
		from, to bridge.Mode
		presses  int32
	}{{bridge.Settle, bridge.Off, 0}, {bridge.Off, bridge.Settle, 1}} {
		n := newNetwork(t, "rtt=20ms")
		var a *racer
		a = join(n, race, Config{Bridge: &bridge.Config{Mode: c.from}}, func() pad { return pad{Hold: a.Stats().Stalled == 3} })
		b := joinRace(n, Config{})
		n.run(time.Second)
		a.SetBridge(c.to)
		b.pause(16 * tick)
		n.run(2 * time.Second)
		if got := b.State().Runners[0].Presses; got != c.presses {
			t.Errorf("from %v to %v: %d presses arrived, want %d", c.from, c.to, got, c.presses)
		}
	}
}

func TestASpectatorKeepsItsDelayInHand(t *testing.T) {
	for delay, want := range map[time.Duration]int{0: 15, time.Second: 60} {
		n := newNetwork(t, "rtt=20ms")
		startRace(n, 2, Config{})
		watcher := joinRace(n, Config{Spectator: true, SpectatorDelay: delay})
		n.run(20 * time.Second)
		if got := watcher.Stats().Behind; got < want-4 || got > want+4 {
			t.Errorf("with a delay of %v it has %d frames in hand, want about %d", delay, got, want)
		}
	}
}

func TestAPlaybackEmitsWhatTheSessionFired(t *testing.T) {
	game := race
	game.Step = func(b *board, f *Frame[pad]) {
		if stepBoard(b, f); f.Number%3 != 1 {
			f.Emit(1, int(f.Number%2), int(b.Runners[0].X))
		}
	}
	var file bytes.Buffer
	var now time.Duration
	s, err := New(game, Config{Record: &file, Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	var fired, played []Effect
	s.OnEffect(func(e Effect) {
		e.ID = 0
		fired = append(fired, e)
	})
	for input := restless(1); s.Confirmed() < 60; now += tick {
		_ = s.Update(input(), input())
	}
	_ = s.Close()
	recording, err := replay.NewReader(bytes.NewReader(file.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	p, err := NewPlayback(game, recording)
	if err != nil {
		t.Fatal(err)
	}
	for p.Step() == nil {
		played = append(played, p.Effects()...)
	}
	if len(fired) < 40 || !slices.Equal(played, fired) {
		t.Errorf("the session fired %v, and the playback %v", fired, played)
	}
	for _, frame := range []uint64{0, 30} {
		if err := p.SeekFrame(frame); err != nil || len(p.Effects()) > 0 {
			t.Errorf("seeking frame %d gave %v, and the effects %v", frame, err, p.Effects())
		}
	}
}
