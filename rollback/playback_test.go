package rollback

import (
	"bytes"
	"testing"
	"time"

	"github.com/tickwire/tickwire/replay"
)

// Some of the cuts leave a whole state with no frame after it, as does closing just then.
func TestSeekingInACutRecordingGivesTheTrueState(t *testing.T) {
	var file bytes.Buffer
	var now time.Duration
	game := race
	game.TickRate = 1
	s, err := New(game, Config{Record: &file, Delay: new(0), Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	before := map[uint64]uint64{}
	s.OnConfirm(func(f *Frame[pad], hash uint64) { before[f.Number+1] = hash })
	for input := restless(1); s.Confirmed() < 2*secondsPerState; now += time.Second {
		_ = s.Update(input(), input())
	}
	_ = s.Close()
	for size := range file.Len() + 1 {
		recording, err := replay.NewReader(bytes.NewReader(file.Bytes()[:size]))
		if err != nil {
			continue
		}
		p, err := NewPlayback(game, recording)
		if err != nil {
			continue
		}
		for _, frame := range []uint64{secondsPerState, 2 * secondsPerState, 1000} {
			err := p.SeekFrame(frame)
			if hash, _ := Hash(p.State()); hash != before[p.Frame()] || p.Hash() != hash || (err == nil) != (p.Frame() == frame) {
				t.Fatalf("in %d bytes of %d, seeking %d gave a wrong state for frame %d, and %v", size, file.Len(), frame, p.Frame(), err)
			}
		}
	}
}

func TestAUsedReaderIsVerifiedFromItsStart(t *testing.T) {
	var file bytes.Buffer
	var now time.Duration
	s, err := New(race, Config{Record: &file, Offline: &Offline{Clock: func() time.Duration { return now }}})
	if err != nil {
		t.Fatal(err)
	}
	for input := restless(1); s.Confirmed() < 100; now += time.Second / 60 {
		_ = s.Update(input(), input())
	}
	_ = s.Close()
	recording, _ := replay.NewReader(bytes.NewReader(file.Bytes()))
	stream, _ := replay.NewReader(&file)
	frames, hash, err := Verify(race, stream)
	if frames < 100 || err != nil {
		t.Fatalf("a stream gave %d frames, and %v", frames, err)
	}
	if _, _, err := Verify(race, stream); err == nil {
		t.Error("a stream that was used up passed")
	}
	for range 2 {
		if again, same, err := Verify(race, recording); again != frames || same != hash || err != nil {
			t.Errorf("%d frames of %d, hash %x for %x, and %v", again, frames, same, hash, err)
		}
	}
}

func TestAReplaysDesyncGivesItsRangeAndFields(t *testing.T) {
	var file bytes.Buffer
	n := newNetwork(t, "lan")
	a := startRace(n, 2, Config{})[0]
	a.config.Record = &file
	n.until(time.Minute, "a second state", a.reaches(700))
	_ = a.Session.Close()
	recording, err := replay.NewReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	const want = "desync in frames 495 to 509 (compared at frame 599): Runners[5].Taps is 42 here and 0 in the recording"
	if _, _, err := Verify(brokenAt(500), recording); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
