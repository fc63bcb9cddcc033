package bridge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// pad is a poll that knows its own number, so that tests can see where it went.
type pad struct {
	poll    int
	buttons uint64
	sticks  [5]int
}

const (
	drop = 1 << iota
	jump
	dodge
)

var padControls = Controls[pad]{
	SameButtons: func(a, b *pad) bool { return a.buttons == b.buttons },
	Same:        func(a, b *pad) bool { return a.buttons == b.buttons && a.sticks == b.sticks },
}

func lengthenOnJump(by int) Controls[pad] {
	controls := padControls
	controls.Lengthen = func(before, poll *pad) int {
		if poll.buttons&^before.buttons&jump != 0 {
			return by
		}
		return 0
	}
	return controls
}

// run returns, for each tick, the poll that its frame got, or -1 if it was frozen.
func run(t testing.TB, config Config, controls Controls[pad], polls []pad, frozen func(tick int) bool) []int {
	b, err := NewFunc(config, controls)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]int, len(polls))
	var poll pad
	for tick := range polls {
		poll = polls[tick]
		poll.poll = tick
		if got[tick] = -1; frozen(tick) {
			b.Hold(&poll)
		} else {
			got[tick] = b.Next(&poll).poll
		}
	}
	return got
}

func (s *Score) addRun(polls []pad, got []int) {
	buttons := make([]uint64, len(polls))
	for i, p := range polls {
		buttons[i] = p.buttons
	}
	s.Add(buttons, slices.DeleteFunc(got, func(poll int) bool { return poll < 0 }))
}

func spans(bounds ...int) func(int) bool {
	return func(tick int) bool {
		for span := range slices.Chunk(bounds, 2) {
			if span[0] <= tick && tick <= span[1] {
				return true
			}
		}
		return false
	}
}

// describe lists each stretch of ticks that got late polls.
func describe(got []int) string {
	var parts []string
	for start := 0; start < len(got); start++ {
		if got[start] < 0 || got[start] == start {
			continue
		}
		end := start
		for end+1 < len(got) && got[end+1] == got[end]+1 {
			end++
		}
		parts = append(parts, fmt.Sprintf("%d-%d get %d-%d", start, end, got[start], got[end]))
		start = end
	}
	return strings.Join(parts, "; ")
}

// mashing changes the buttons on every poll, so nothing can be shed.
func mashing(n int) []pad {
	polls := make([]pad, n)
	for i := range polls {
		polls[i].buttons = uint64(i%2) * jump
	}
	return polls
}

func TestWhichFrameGetsWhichPoll(t *testing.T) {
	fixed := Config{Mode: Fixed}
	for _, c := range []struct {
		config   Config
		controls Controls[pad]
		frozen   []int
		want     string
	}{
		{fixed, padControls, []int{1, 30}, "31-42 get 1-12"},
		{fixed, padControls, []int{1, 7}, "8-19 get 1-12"},
		{fixed, padControls, []int{1, 1, 3, 3}, "2-2 get 1-1; 4-14 get 2-12"},
		{fixed, padControls, []int{1, 7, 15, 16}, "8-14 get 1-7; 17-21 get 8-12"},
		{Config{Mode: Fixed, Window: 4}, padControls, []int{1, 7}, "8-11 get 1-4"},
		{Config{Mode: Fixed, MaxWindow: 15}, lengthenOnJump(2), []int{1, 30}, "31-45 get 1-15"},
		{Config{Mode: Off}, padControls, []int{1, 7}, ""},
		{Config{}, padControls, []int{1, 30}, "31-42 get 1-12"},
		{Config{}, padControls, []int{1, 7}, "8-59 get 1-52"},
		{Config{}, padControls, []int{1, 7, 15, 20}, "8-14 get 1-7; 21-32 get 8-19"},
	} {
		if got := describe(run(t, c.config, c.controls, mashing(60), spans(c.frozen...))); got != c.want {
			t.Errorf("%+v, frozen %v: %q, want %q", c.config, c.frozen, got, c.want)
		}
	}
}

func TestLedgeRecovery(t *testing.T) {
	polls := make([]pad, 80)
	for start, button := range map[int]uint64{30: drop, 34: jump, 40: dodge} {
		polls[start].buttons, polls[start+1].buttons = button, button
	}
	// The run-up to the ledge, which leaves no calm moment before the drop.
	polls[20].buttons = 8
	for _, c := range []struct {
		name                   string
		from, to               int
		off, fixed, lengthened bool
	}{
		{"between the jump and the dodge", 36, 38, false, true, true},
		{"over the jump", 33, 36, false, true, true},
		{"just before the drop", 26, 29, true, false, true},
		{"over the drop", 29, 32, false, true, true},
		{"over the drop and the jump", 30, 36, false, true, true},
	} {
		recovers := func(mode Mode, controls Controls[pad]) bool {
			var score Score
			score.addRun(polls, run(t, Config{Mode: mode}, controls, polls, spans(c.from, c.to)))
			return score == Score{Presses: 4, Combos: 2}
		}
		got := [...]bool{
			recovers(Off, padControls), recovers(Fixed, padControls),
			recovers(Fixed, lengthenOnJump(6)), recovers(Settle, padControls),
		}
		if want := [...]bool{c.off, c.fixed, c.lengthened, true}; got != want {
			t.Errorf("a freeze %s: off, fixed, lengthened and settle recover %v, want %v", c.name, got, want)
		}
	}
}

func TestSettleSheds(t *testing.T) {
	tapAt3, stirring, busy := make([]pad, 200), make([]pad, 200), make([]pad, 200)
	tapAt3[3].buttons = jump
	for i := range stirring {
		stirring[i].sticks[0] = i
		busy[i].buttons = uint64(i/3%2) * jump
	}
	for name, c := range map[string]struct {
		polls []pad
		live  int
	}{
		"at once, when calm":           {tapAt3, 15},
		"later, when the sticks move":  {stirring, 5 + stickPatience},
		"poll by poll, in a busy hand": {busy, 113},
	} {
		got := run(t, Config{}, padControls, c.polls, spans(1, 4))
		live := 5
		for got[live] != live {
			live++
		}
		if live != c.live {
			t.Errorf("%s: live from %d, want %d", name, live, c.live)
		}
	}
}

func TestPollsStayInOrderAndShortFreezesLoseNothing(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		polls := make([]pad, 600)
		for i := 1; i < len(polls); i++ {
			if polls[i] = polls[i-1]; r.IntN(5) == 0 {
				polls[i].buttons ^= 1 << r.IntN(3)
			}
		}
		config := Config{Mode: Mode(seed % 3), Window: 1 + r.IntN(20)}
		last := -1
		for tick, poll := range run(t, config, lengthenOnJump(3), polls, func(int) bool { return r.IntN(4) == 0 }) {
			if poll >= 0 && (poll <= last || poll > tick) {
				t.Fatalf("seed %d: tick %d got poll %d after poll %d", seed, tick, poll, last)
			}
			last = max(last, poll)
		}
		var score Score
		score.addRun(polls, run(t, Config{}, padControls, polls, func(tick int) bool { return tick%150 < int(seed%12) }))
		if score.Lost > 0 {
			t.Fatalf("seed %d: settle lost %d presses", seed, score.Lost)
		}
	}
}

func TestSwitchingOffPlaysWhatWaits(t *testing.T) {
	b, _ := NewFunc(Config{}, padControls)
	b.Hold(&pad{poll: 1, buttons: jump})
	b.SetMode(Off)
	if first, second := b.Next(&pad{poll: 2}).poll, b.Next(&pad{poll: 3}).poll; first != 1 || second != 3 {
		t.Errorf("got polls %d and %d, want 1 and 3", first, second)
	}
	if want := (Stats{Held: 1, Dropped: 1}); b.Stats() != want {
		t.Errorf("got %+v, want %+v", b.Stats(), want)
	}
}

func TestBadConfigs(t *testing.T) {
	for _, config := range []Config{{Mode: 9}, {Window: -1}, {Window: 601}, {MaxWindow: 3}} {
		if _, err := NewFunc(config, padControls); err == nil {
			t.Errorf("%+v was accepted", config)
		}
	}
}
