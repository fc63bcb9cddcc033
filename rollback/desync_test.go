package rollback

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

func brokenAt(frame uint64) Game[board, pad] {
	game := race
	game.Step = func(b *board, f *Frame[pad]) {
		if stepBoard(b, f); f.Number == frame {
			b.Runners[5].Taps = 42
		}
	}
	return game
}

func TestADesyncNamesTheFrameTheFieldAndBothValues(t *testing.T) {
	for _, window := range []int{8, 0} {
		n := newNetwork(t, reference)
		a, b := joinRace(n, Config{Window: &window}), join(n, brokenAt(500), Config{Window: &window}, restless(2))
		watcher := join(n, brokenAt(490), Config{Spectator: true}, nil)
		n.until(time.Minute, "the fault", func() bool { return b.Frame() > 500 })
		took := n.until(time.Second, "the reports", func() bool { return a.desyncs != nil && b.desyncs != nil })
		n.run(2 * time.Second)
		t.Logf("after %v: %v", took, a.desyncs[0])
		for p, want := range map[*racer]Desync{
			a: {Frame: 500, Player: 1, Fields: []wire.Difference{{Path: "Runners[5].Taps", A: "0", B: "42"}}},
			b: {Frame: 500, Player: 0, Fields: []wire.Difference{{Path: "Runners[5].Taps", A: "42", B: "0"}}},
		} {
			got := p.desyncs[0]
			if len(p.desyncs) != 1 || got.Frame != 500 || got.Player != want.Player || !slices.Equal(got.Fields, want.Fields) || window > 0 && got.Compared != 500 {
				t.Errorf("window %d: got %v", window, p.desyncs)
			}
		}
		if len(watcher.desyncs) != 1 || watcher.desyncs[0].Frame != 490 {
			t.Errorf("window %d: the spectator got %v", window, watcher.desyncs)
		}
	}
}

type stuckFile struct {
	bytes.Buffer
	closedAt []int
}

func (f *stuckFile) Close() error {
	f.closedAt = append(f.closedAt, f.Len())
	return io.ErrClosedPipe
}

func TestASessionClosesItsRecordingOnceAndLast(t *testing.T) {
	for _, play := range []time.Duration{0, time.Second} {
		n, file := newNetwork(t, "lan"), new(stuckFile)
		a := joinRace(n, Config{Record: file})
		joinRace(n, Config{})
		n.run(play)
		for range 2 {
			if err := a.Session.Close(); !errors.Is(err, io.ErrClosedPipe) {
				t.Errorf("after %v: Close returned %v", play, err)
			}
		}
		if len(file.closedAt) != 1 || file.closedAt[0] != file.Len() || (file.Len() > 0) != (play > 0) {
			t.Errorf("after %v: %d bytes, and closed at %v", play, file.Len(), file.closedAt)
		}
	}
}

func TestAnUnhandledDesyncEndsBothSessions(t *testing.T) {
	n := newNetwork(t, reference)
	nodes := []*racer{joinRace(n, Config{}), join(n, brokenAt(30), Config{}, restless(2))}
	for _, p := range nodes {
		p.hooks.desync = nil
	}
	n.run(4 * time.Second)
	for _, p := range nodes {
		if d, ok := errors.AsType[*Desync](p.Err()); !ok || d.Frame != 30 || len(d.Fields) != 1 {
			t.Errorf("got %v", p.Err())
		}
	}
}

func TestDifferencesInAStateWithPointers(t *testing.T) {
	type unit struct {
		next *unit
		hp   float32
	}
	type world struct {
		Gold  map[string]int
		Units []*unit
	}
	got := differences(
		&world{map[string]int{"red": 1, "blue": 2}, []*unit{{next: &unit{hp: 1}}, nil}},
		&world{map[string]int{"red": 3}, []*unit{{next: &unit{hp: 1.5}}}})
	want := []wire.Difference{{Path: "Gold[blue]", A: "2", B: "missing"}, {Path: "Gold[red]", A: "1", B: "3"}, {Path: "Units", A: "2 long", B: "1 long"}, {Path: "Units[0].next.hp", A: "1", B: "1.5"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// forgetful does not save its Hidden field.
type forgetful struct {
	Shown  []byte
	Hidden byte
}

func (f *forgetful) AppendBinary(b []byte) ([]byte, error) { return append(b, f.Shown...), nil }
func (f *forgetful) UnmarshalBinary(b []byte) error        { f.Shown = slices.Clone(b); return nil }
func (f *forgetful) CopyFrom(src *forgetful)               { *f = forgetful{slices.Clone(src.Shown), src.Hidden} }

func TestSyncTest(t *testing.T) {
	if err := SyncTest(race, SyncConfig[board, pad]{Frames: 300}); err != nil {
		t.Error(err)
	}
	leaky, outside := race, int32(0)
	leaky.Step = func(b *board, f *Frame[pad]) {
		if f.Number >= 100 && f.Inputs[1].Hold {
			outside++
			b.Runners[1].X = outside
		}
	}
	d, ok := errors.AsType[*Desync](SyncTest(leaky, SyncConfig[board, pad]{}))
	if !ok || d.Frame < 100 || d.Fields[0].Path != "Runners[1].X" {
		t.Errorf("a step that uses a variable outside the state gave %v", d)
	}
	err := SyncTest(Game[forgetful, pad]{Step: func(s *forgetful, _ *Frame[pad]) {
		s.Hidden++
		s.Shown = []byte{s.Hidden}
	}}, SyncConfig[forgetful, pad]{})
	if _, ok := errors.AsType[*Desync](err); !ok {
		t.Errorf("a state whose methods forget a field gave %v", err)
	}
}

func TestPlayback(t *testing.T) {
	var file bytes.Buffer
	n := newNetwork(t, reference)
	a, _ := joinRace(n, Config{Record: &file}), joinRace(n, Config{})
	n.run(25 * time.Second)
	_ = a.Session.Close()
	open := func(size int) *replay.Reader {
		recording, err := replay.NewReader(bytes.NewReader(file.Bytes()[:size]))
		if err != nil {
			t.Fatal(err)
		}
		return recording
	}
	p, err := NewPlayback(race, open(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	for _, frame := range []uint64{1300, 7, 600, a.Confirmed()} {
		if err := p.SeekFrame(frame); err != nil || p.Frame() != frame || p.Hash() != a.hashes[frame-1] {
			t.Errorf("seeking %d came to %d and %v", frame, p.Frame(), err)
		}
	}
	if err := p.Step(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last frame: %v", err)
	}
	frames, hash, err := Verify(race, open(file.Len()/2))
	if !errors.Is(err, replay.ErrDamaged) || frames < 600 || hash != a.hashes[frames-1] {
		t.Errorf("half a file gave %d frames and %v", frames, err)
	}
	for _, frame := range []uint64{700, 1199, a.Confirmed() - 1} {
		_, _, err = Verify(brokenAt(frame), open(file.Len()))
		if d, ok := errors.AsType[*Desync](err); !ok || d.Frame < frame || d.Frame >= frame+15 || frame == 1199 && len(d.Fields) != 1 {
			t.Errorf("a game that changed at frame %d gave %v", frame, err)
		}
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(b []byte) (int, error) {
	if d.room -= len(b); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(b), nil
}

func TestAFullDiskDoesNotStopPlay(t *testing.T) {
	for _, room := range []int{0, 600} {
		n := newNetwork(t, "lan")
		a, b := joinRace(n, Config{Record: &fullDisk{room}}), joinRace(n, Config{})
		n.run(5 * time.Second)
		if agree(t, 250, a, b); !errors.Is(a.Session.Close(), io.ErrShortWrite) {
			t.Error("Close did not report the failed write")
		}
	}
}

func TestAnUnhandledDesyncEndsOnlyTheOddOneOut(t *testing.T) {
	n := newNetwork(t, reference)
	nodes := []*racer{joinRace(n, Config{Players: 3}), joinRace(n, Config{}), join(n, brokenAt(30), Config{}, restless(2))}
	for _, p := range nodes {
		p.hooks.desync = nil
	}
	n.run(5 * time.Second)
	if _, ok := errors.AsType[*Desync](nodes[2].Err()); !ok {
		t.Errorf("the odd one has %v", nodes[2].Err())
	}
	agree(t, 200, nodes[:2]...)
}
