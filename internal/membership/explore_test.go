package membership

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

// The explorer runs the real Node and Arbiter through every order of these steps:
//
//   - a node hears any status that another has ever had, if newer than the last it heard;
//   - a node's timers run out;
//   - a node changes whom it hears, and so its wishes;
//   - a node claims the casting vote, nobody objects, and the answer comes or is lost;
//   - a node says goodbye, and another hears its will;
//   - a node restarts as a new process, or the arbiter does.
//
// A loss or a crash is a step that never comes. Each kind of step but the first two is a fault,
// and a run has a limited number of those.

var deeper = flag.Int("deeper", 0, "explore so many steps more")

const (
	processes = 5 // four nodes, and one that restarts
	always    = time.Hour
)

// flaw is a rule that a test breaks on purpose.
type flaw string

const (
	arbiterKeepsID    flaw = "a restarted arbiter keeps its ID"
	nodeKeepsID       flaw = "a restarted node keeps its ID"
	votesAfterGoodbye flaw = "a node votes after its goodbye"
	forgetsAccepted   flaw = "a new ballot forgets the accepted value"
	halfIsEnough      flaw = "half is a quorum without the arbiter"
)

// process is all of one process's state. Equal ones are kept once, and so are their steps.
type process struct {
	index   int
	node    Node
	hears   uint8 // a bit for each process
	arbiter uint64
	heard   [processes]*Status
	left    uint8
	said    []*Status
	steps   map[step]*process
}

type step struct {
	kind    string
	who, of int
	status  *Status
	hears   uint8
	notice  Notice
}

type world struct {
	processes [processes]*process
	wills     [processes]*Status
	arbiter   uint64
	granted   Call
	faults    int
	restarted bool
}

type explorer struct {
	size      int
	flaw      flaw
	statuses  map[Status]*Status
	processes map[processKey]*process
	views     map[uint64]bool // the numbers reached
}

type processKey struct {
	index       int
	self        drive.ID
	proposer    proposer
	tie         tie
	hears, left uint8
	arbiter     uint64
	heard       [processes]*Status
	said        [24]*Status
}

func newExplorer(size int, flaw flaw) *explorer {
	return &explorer{size, flaw, map[Status]*Status{}, map[processKey]*process{}, map[uint64]bool{}}
}

func (e *explorer) firstView() View {
	view := View{Number: 1, Arbiter: 1, Size: e.size}
	for i := range e.size {
		view.Seats[i] = Seat{Holder: drive.ID(i + 1), Since: 1}
	}
	return view
}

// The process after the first nodes is a new one for the last seat.
func (e *explorer) seatOf(index int) int { return min(index, e.size-1) }

func idOf(index int) drive.ID { return drive.ID(index + 1) }

func (e *explorer) start(index int, hears uint8) *process {
	return e.run(process{index: index, node: *New(idOf(index), 0, e.firstView()), hears: hears, arbiter: 1})
}

// run steps a node until it stays in a view, and returns the one copy of that state.
func (e *explorer) run(p process) *process {
	p.node.wished = slices.Clone(p.node.wished)
	for moved := true; moved; {
		in := Input{Now: always, Retry: time.Second, Wish: e.wish(&p)}
		for i, status := range p.heard {
			if status != nil {
				in.Peers = append(in.Peers, Peer{ID: idOf(i), Status: status, Heard: p.hears>>i&1 == 1, Left: p.left>>i&1 == 1})
			}
		}
		p.node.tie.casting = p.node.tie.casting || e.flaw == halfIsEnough
		moved = p.node.Step(&in)
		status := p.node.status
		if e.statuses[status] == nil {
			e.statuses[status] = &status
			e.views[status.View.Number] = true
		}
		if last := len(p.said) - 1; last < 0 || p.said[last] != e.statuses[status] {
			p.said = append(slices.Clip(p.said), e.statuses[status])
		}
	}
	key := processKey{index: p.index, self: p.node.self, proposer: p.node.proposer, tie: p.node.tie, hears: p.hears, left: p.left, arbiter: p.arbiter, heard: p.heard}
	if copy(key.said[:], p.said) < len(p.said) {
		return &p // too long a story to meet twice
	}
	if e.processes[key] == nil {
		p.steps = map[step]*process{}
		e.processes[key] = &p
	}
	return e.processes[key]
}

// wish would have exactly the processes that a node hears as the members.
func (e *explorer) wish(p *process) View {
	wish := p.node.status.View
	wish.Arbiter = p.arbiter
	for i := range e.size + 1 {
		seat := &wish.Seats[e.seatOf(i)]
		wanted := i == p.index || p.hears&^p.left>>i&1 == 1
		if !wanted && seat.Holder == idOf(i) {
			seat.State = Vacant
		} else if wanted && p.heard[i] != nil && p.node.status.View.Seats[e.seatOf(i)].State != Active {
			*seat = Seat{Holder: idOf(i), Since: seat.Since}
		}
	}
	return wish
}

func (e *explorer) take(from *process, s step) *process {
	if known := from.steps[s]; known != nil {
		return known
	}
	p := *from
	p.steps = nil
	switch s.kind {
	case "hears":
		p.heard[s.of] = s.status
	case "hears the will of":
		p.heard[s.of] = s.status
		p.left |= 1 << s.of
	case "times out":
		p.node.proposer.since = 0
		p.node.tie.openUntil = min(p.node.tie.openUntil, 1)
		if e.flaw == forgetsAccepted {
			p.node.status.Accepted = 0
			p.node.status.Value = View{}
		}
	case "restarts":
		p.node = *New(p.node.self, 0, e.firstView())
		p.heard = [processes]*Status{}
		p.hears = s.hears
	case "now hears":
		p.hears = s.hears
	case "claims":
		p.node.tie.claimed = true
		if s.notice.Arbiter != 0 {
			p.arbiter = s.notice.Arbiter
			p.node.Notice(always, s.notice)
		}
	}
	next := e.run(p)
	if from.steps != nil {
		from.steps[s] = next
	}
	return next
}

// claim has an arbiter with some memory hold a roll call that nobody answers.
func claim(w world, call Call) (Notice, Call) {
	a := Arbiter{ID: w.arbiter, granted: []Call{w.granted}}
	var notice Notice
	for now := time.Duration(0); now <= LeastPatience; now += LeastPatience {
		notice, _ = a.Receive(now, Request{Call: call, Patience: LeastPatience})
	}
	return notice, a.granted[0]
}

// successors calls visit with each step that can come next, and the world after it.
func (e *explorer) successors(w world, visit func(step, world)) {
	try := func(w world, s step, cost int) {
		before := w.processes[s.who]
		w.processes[s.who] = e.take(before, s)
		w.faults -= cost
		if w.faults >= 0 && (w.processes[s.who] != before || s.kind == "claims") {
			visit(s, w)
		}
	}
	for i, p := range w.processes {
		if p == nil || w.restarted && i == e.size-1 || w.wills[i] != nil && e.flaw != votesAfterGoodbye {
			continue
		}
		for j, other := range w.processes {
			if other == nil || j == i || p.left>>j&1 == 1 {
				continue
			}
			for _, status := range other.said[slices.Index(other.said, p.heard[j])+1:] {
				try(w, step{kind: "hears", who: i, of: j, status: status}, 0)
			}
			if w.wills[j] != nil {
				try(w, step{kind: "hears the will of", who: i, of: j, status: w.wills[j]}, 0)
			}
		}
		try(w, step{kind: "times out", who: i}, 0)
		if tie := &p.node.tie; tie.asking && tie.patience > 0 {
			after := w
			var notice Notice
			notice, after.granted = claim(w, Call{View: p.node.status.View.Number, Caller: p.node.self})
			try(after, step{kind: "claims", who: i, notice: notice}, 0)
			try(after, step{kind: "claims", who: i}, 1)
		}
		if w.faults == 0 || e.flaw == nodeKeepsID {
			continue
		}
		for _, hears := range e.circles(i) {
			try(w, step{kind: "now hears", who: i, hears: hears}, 1)
		}
		if after := w; w.wills[i] == nil {
			after.wills[i] = p.said[len(p.said)-1]
			after.faults--
			visit(step{kind: "says goodbye", who: i}, after)
		}
	}
	if w.faults == 0 {
		return
	}
	w.faults--
	if after := w; e.flaw == nodeKeepsID {
		after.processes[e.size-1] = e.take(w.processes[e.size-1], step{kind: "restarts", hears: 0b010})
		visit(step{kind: "restarts", who: e.size - 1}, after)
	} else if !w.restarted {
		after.restarted = true
		after.processes[e.size] = e.start(e.size, w.processes[e.size-1].hears)
		visit(step{kind: "restarts", who: e.size - 1}, after)
	}
	if w.granted != (Call{}) {
		w.granted = Call{}
		if e.flaw != arbiterKeepsID {
			w.arbiter++
		}
		visit(step{kind: "sees the arbiter restart"}, w)
	}
}

// circles lists each set of others that a process may hear. It hears a seat's new process if it hears any.
func (e *explorer) circles(index int) (all []uint8) {
	for hears := range uint8(1 << e.size) {
		if hears>>e.seatOf(index)&1 == 0 && hears != 0 {
			all = append(all, hears|1<<e.size)
		}
	}
	return append(all, 0)
}

// split reports whether a process's views contradict another's.
func split(w world, who int) bool {
	for _, mine := range w.processes[who].said {
		for _, other := range w.processes {
			if other == nil || mine.View.Number == 1 {
				continue
			}
			if slices.ContainsFunc(other.said, func(theirs *Status) bool {
				return theirs.View.Number == mine.View.Number && theirs.View != mine.View
			}) {
				return true
			}
		}
	}
	return false
}

func (e *explorer) world(hears []uint8, faults int) world {
	w := world{arbiter: 1, faults: faults}
	for i := range e.size {
		w.processes[i] = e.start(i, hears[i])
	}
	return w
}

// explore returns the steps to a split, if there is one within a depth, and the worlds that it saw.
func (e *explorer) explore(start world, depth int) (story []string, worlds int) {
	left := map[world]int8{}
	var search func(w world, depth int) bool
	search = func(w world, depth int) (found bool) {
		if depth == 0 || int(left[w]) >= depth {
			return false
		}
		left[w] = int8(depth)
		e.successors(w, func(s step, next world) {
			if worlds++; !found && (split(next, s.who) || search(next, depth-1)) {
				found = true
				story = slices.Insert(story, 0, s.String())
			}
		})
		return found
	}
	search(start, depth)
	return story, worlds
}

func (s step) String() string {
	text := fmt.Sprint(s.who, " ", s.kind)
	switch {
	case s.status != nil:
		text += fmt.Sprintf(" %d (view %d, promised %d, accepted %d)", s.of, s.status.View.Number, s.status.Promised, s.status.Accepted)
	case s.kind == "now hears":
		text += fmt.Sprintf(" %b", s.hears)
	}
	return text
}

// search is a start, as whom each node hears and the steps already taken, and how far to go from it.
type search struct {
	name          string
	hears         []uint8
	opening       string
	depth, faults int
}

var (
	twoApart = search{name: "two, apart", hears: []uint8{0, 0}, depth: 9, faults: 3}
	courted  = search{name: "three, one courted by both", hears: []uint8{0b100, 0b100, 0b001}, depth: 8, faults: 1}
	halves   = search{name: "four, in halves", hears: []uint8{0b0010, 0b0001, 0b1000, 0b0100}, depth: 6, faults: 1}
)

// Two ballots among four take more steps than a search can, so some open with a view that only
// node 0 knows to be chosen, and with a second ballot under way.
var searches = []search{
	twoApart,
	{name: "two, one deaf", hears: []uint8{0b10, 0}, depth: 9, faults: 3},
	{name: "three, one cut off", hears: []uint8{0b010, 0b001, 0}, depth: 7, faults: 1},
	{name: "three, two apart", hears: []uint8{0b010, 0b001, 0b010}, depth: 7, faults: 1},
	courted,
	halves,
	{name: "four, two apart", hears: []uint8{0b0110, 0b0101, 0b0011, 0b0110}, depth: 6, faults: 1},
	{name: "four, in halves, mid-ballot", hears: halves.hears, depth: 4, faults: 1,
		opening: "0 hears 1; 0 claims; 0 times out; 1 hears 0; 0 hears 1; 1 hears 0; 0 hears 1; " +
			"1 now hears 11100; 2 now hears 11010; 3 now hears 10110; 1 times out; 2 hears 1; 3 hears 1; 1 hears 2"},
	{name: "four, two apart, mid-ballot", hears: []uint8{0b0110, 0b0101, 0b0011, 0b0110}, depth: 4, faults: 1,
		opening: "0 hears 2; 1 hears 2; 2 hears 0; 2 hears 1; 1 hears 2; 0 hears 2; 0 hears 1; " +
			"1 now hears 11100; 2 now hears 11010; 2 times out; 1 hears 2; 3 hears 2; 2 hears 1"},
}

// open plays a search's opening. A node that hears another gets its newest status.
func (e *explorer) open(t *testing.T, s search) world {
	w := e.world(s.hears, s.faults)
	for want := range strings.SplitSeq(s.opening, "; ") {
		if want == "" {
			break
		}
		var after world
		e.successors(w, func(taken step, next world) {
			lost := taken.kind == "claims" && taken.notice == Notice{}
			if !lost && strings.HasPrefix(taken.String()+" ", want+" ") {
				after = next
			}
		})
		if after == (world{}) {
			t.Fatalf("the opening has no step %q", want)
		}
		w = after
		w.faults = s.faults
	}
	return w
}

func TestNoInterleavingSplitsAGroup(t *testing.T) {
	for _, s := range searches {
		t.Run(s.name, func(t *testing.T) {
			e := newExplorer(len(s.hears), "")
			story, worlds := e.explore(e.open(t, s), s.depth+*deeper)
			t.Logf("%d steps with %d faults: %d transitions, up to view %d", s.depth+*deeper, s.faults, worlds, len(e.views))
			if story != nil || len(e.views) < 2 {
				t.Errorf("%d views, and a split after:\n%s", len(e.views), strings.Join(story, "\n"))
			}
		})
	}
}

// wander takes random steps, far deeper than explore can, and reports a split.
func (e *explorer) wander(rng *rand.Rand) (story []string) {
	hears := make([]uint8, e.size)
	for i := range hears {
		circles := e.circles(i)
		hears[i] = circles[rng.IntN(len(circles))]
	}
	w := e.world(hears, 0)
	for range 60 {
		w.faults = rng.IntN(8) / 7
		var taken step
		seen := 0
		e.successors(w, func(s step, next world) {
			if seen++; rng.IntN(seen) == 0 {
				taken, w = s, next
			}
		})
		if story = append(story, taken.String()); seen > 0 && split(w, taken.who) {
			return story
		}
	}
	return nil
}

func TestNoLongRandomRunSplitsAGroup(t *testing.T) {
	for seed := range uint64(300 << *deeper) {
		if story := newExplorer(2+int(seed%3), "").wander(rand.New(rand.NewPCG(seed, 0))); story != nil {
			t.Fatalf("seed %d splits after:\n%s", seed, strings.Join(story, "\n"))
		}
	}
}

func TestEachBrokenRuleIsFoundToSplitAGroup(t *testing.T) {
	for flaw, s := range map[flaw]search{
		halfIsEnough:      halves,
		arbiterKeepsID:    twoApart,
		votesAfterGoodbye: twoApart,
		nodeKeepsID:       courted,
		forgetsAccepted:   {hears: []uint8{0b010, 0b001, 0b001}, depth: 8, faults: 1},
	} {
		t.Run(string(flaw), func(t *testing.T) {
			e := newExplorer(len(s.hears), flaw)
			story, _ := e.explore(e.open(t, s), s.depth)
			if t.Log(strings.Join(story, "; ")); story == nil {
				t.Error("no split was found")
			}
		})
	}
}
