package bridge

// comboGap is the most polls between two presses that make a combo.
const comboGap = 8

// Score compares what a player pressed with what the game received.
type Score struct {
	// Presses counts buttons going down, and Lost those that the game never saw go down.
	Presses, Lost int
	// Combos counts pairs of consecutive presses at most 8 polls apart. Broken
	// counts those that lost a press, or whose gap changed.
	Combos, Broken int
}

// Add scores one player's run. polled holds the buttons of each poll, a bit for
// each, and played holds for each frame the index of the poll that it was given.
// Polls after the last one played are not scored.
func (s *Score) Add(polled []uint64, played []int) {
	if len(played) == 0 {
		return
	}
	type press struct {
		poll   int
		button uint64
	}
	landed := map[press]int{}
	var held uint64
	for frame, poll := range played {
		for down := polled[poll] &^ held; down != 0; down &= down - 1 {
			button, start := down&-down, poll
			for start > 0 && polled[start-1]&button != 0 {
				start--
			}
			landed[press{start, button}] = frame
		}
		held = polled[poll]
	}
	held = 0
	lastPoll, lastFrame, lastLanded := -comboGap-1, 0, false
	for poll, buttons := range polled[:played[len(played)-1]+1] {
		for down := buttons &^ held; down != 0; down &= down - 1 {
			frame, ok := landed[press{poll, down & -down}]
			s.Presses++
			if !ok {
				s.Lost++
			}
			if poll-lastPoll <= comboGap {
				s.Combos++
				if !ok || !lastLanded || frame-lastFrame != poll-lastPoll {
					s.Broken++
				}
			}
			lastPoll, lastFrame, lastLanded = poll, frame, ok
		}
		held = buttons
	}
}
