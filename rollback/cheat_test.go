package rollback

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/membership"
)

// after runs a cheat's own code after each of its Updates.
func (p *node[S, I]) after(cheat func()) {
	update := p.update
	p.update = func() {
		update()
		if p.Err() == nil && p.members.seated() {
			cheat()
		}
	}
}

// withhold makes a node that runs no frame, and neither knows of that nor blames itself.
func (p *node[S, I]) withhold() { p.pacer.frameTime = -time.Hour }

func TestAPlayerWhoWithholdsIsDropped(t *testing.T) {
	cheats := map[string]func(p *racer){
		"sends no input": (*racer).withhold,
		"sends one a second": func(p *racer) {
			if p.withhold(); p.net.now%time.Second < tick {
				p.pacer.frameTime = tick
			}
		},
		"confirms no frame": func(p *racer) {
			p.tamper = func(packet []byte) []byte {
				if packet[0] == statusPacket {
					return packet[:1]
				}
				return packet
			}
			for _, other := range p.peers {
				other.audit.sentAt = p.now + time.Hour
			}
		},
		"keeps outbidding the vote": func(p *racer) {
			p.withhold()
			lie := p.status
			lie.Promised += 2 * membership.MaxSeats
			lie.Accepted = lie.Promised
			lie.Value = lie.View
			lie.Value.Number++
			p.pretend(lie)
		},
	}
	for name, cheat := range cheats {
		for _, c := range []struct {
			players  int
			lockstep bool
		}{{2, false}, {3, false}, {4, true}} {
			t.Run(fmt.Sprint(name, " ", c), func(t *testing.T) {
				n, game := newNetwork(t, "rtt=40ms"), race
				game.Lockstep = c.lockstep
				var nodes []*racer
				for i := range c.players {
					config := Config{Players: c.players, Name: fmt.Sprint(i), InputTimeout: 2 * time.Second, ResumeWindow: 5 * time.Second}
					nodes = append(nodes, join(n, game, config, restless(uint64(i))))
				}
				n.run(time.Second)
				honest, cheater := nodes[:c.players-1], nodes[c.players-1]
				cheater.config.InputTimeout = time.Hour
				cheater.after(func() { cheat(cheater) })
				// Between two, nobody can tell who lies, and so the match ends with no winner.
				took := n.until(20*time.Second, "the drop", func() bool { return honest[0].changes != nil || honest[0].Err() != nil })
				t.Log(took)
				if c.players == 2 {
					if !errors.Is(honest[0].Err(), ErrTimeout) {
						t.Errorf("it has %v, and saw %q", honest[0].Err(), honest[0].changes)
					}
					return
				}
				from := honest[0].Frame()
				n.run(20 * time.Second)
				agree(t, from+600, honest...)
				if slices.ContainsFunc(honest[0].changes, func(change string) bool { return !strings.HasPrefix(change, fmt.Sprint(c.players-1)) }) {
					t.Errorf("an honest player saw %q", honest[0].changes)
				}
			})
		}
	}
}

func TestOnePlayerCannotUnseatAnother(t *testing.T) {
	without := func(view membership.View, state membership.State) membership.View {
		view.Number++
		view.Seats[0] = membership.Seat{Holder: view.Seats[0].Holder, State: state, Since: view.Number}
		return view
	}
	lies := map[string]func(*status){
		"wishes it idle": func(s *status) { s.Wish.Seats[0].State = membership.Idle },
		"wishes it gone": func(s *status) { s.Wish.Seats[0].State = membership.Vacant },
		"proposes that": func(s *status) {
			s.Promised = 100*membership.MaxSeats + 1
			s.Accepted = s.Promised
			s.Value = without(s.View, membership.Vacant)
		},
		"says that it was chosen": func(s *status) {
			s.View = without(s.View, membership.Idle)
			s.Wish = s.View
		},
	}
	for name, lie := range lies {
		for players := 2; players <= 4; players++ {
			n := newNetwork(t, "rtt=40ms")
			nodes := startRace(n, players, Config{})
			n.run(time.Second)
			liar := nodes[1]
			liar.after(func() {
				told := liar.status
				lie(&told)
				liar.pretend(told)
				liar.ask(0, membership.Request{Call: membership.Call{Group: uint32(told.match), View: 1, Caller: liar.id}, Patience: membership.LeastPatience})
			})
			n.run(8 * time.Second)
			for i, p := range nodes {
				if info := p.Players(nil)[0]; i != 1 && (!info.Connected || info.Idle || p.Stats().Dropped > 0) {
					t.Errorf("one of %d %s, and player %d has %+v", players, name, i, info)
				}
			}
		}
	}
}

// The forger has the join code, and repeats all that a real member would say.
func TestAStrangerCannotGiveAReturningPlayerAState(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 2, Config{})
	forger := joinRace(n, Config{Spectator: true})
	n.run(time.Second)
	nodes[1].kill(0)
	n.run(time.Second)
	back := joinRace(n, Config{Name: "B"})
	nodes[0].muted[back.id] = true
	for range 60 {
		n.run(tick)
		if p := forger.peerOf(back.id); p != nil {
			forger.sendOffer(p)
			forger.pretend(nodes[0].status)
			f := feed{view: 100}
			forger.takeSnapshot(&f)
			forger.compose(snapshotMessage).WriteBytes(f.snapshot)
			forger.spray(false, forger.out.Bytes())
		}
	}
	if back.started() || back.Status() != Waiting {
		t.Errorf("on a stranger's word it is %v", back.Status())
	}
	nodes[0].muted[back.id] = false
	n.run(5 * time.Second)
	agree(t, nodes[0].Confirmed()-30, nodes[0], back)
}

// The liar answers no roll call, and so the arbiter has only its victim's word against it.
func TestARollCallInAnothersNameUnseatsNobody(t *testing.T) {
	for _, c := range []struct {
		view uint64
		head time.Duration // how long it calls before it lies
	}{{1000, time.Second}, {1, time.Second}, {1000, 0}, {1, 0}} {
		n := newNetwork(t, "rtt=40ms")
		nodes := startRace(n, 2, Config{})
		n.run(time.Second)
		victim, liar := nodes[0], nodes[1]
		liesAt := n.now + c.head
		honest := liar.update
		liar.update = func() {
			liar.events = nil
			call := membership.Call{Group: uint32(liar.members.id), View: c.view, Caller: victim.id}
			liar.ask(0, membership.Request{Call: call, Patience: membership.LeastPatience})
			if n.now < liesAt {
				honest()
				return
			}
			lie := liar.status
			lie.View.Number++
			lie.View.Seats[0] = membership.Seat{Holder: victim.id, State: membership.Vacant, Since: lie.View.Number}
			lie.Wish = lie.View
			liar.pretend(lie)
		}
		n.run(8 * time.Second)
		if victim.Stats().Dropped > 0 {
			t.Errorf("a call for view %d, %v before the lie, unseats its victim", c.view, c.head)
		}
	}
}

// The vote is slow, so it holds up the others for as long as a withholder would on a quick link.
func TestASilentPlayerOnASlowLinkIsNoWithholder(t *testing.T) {
	n, game := newNetwork(t, "rtt=500ms"), race
	game.Lockstep, game.MaxStall = true, 300*time.Millisecond
	var nodes []*racer
	for i := range 3 {
		nodes = append(nodes, join(n, game, Config{Players: 3, Name: fmt.Sprint(i)}, restless(uint64(i))))
	}
	n.run(5 * time.Second)
	nodes[2].pause(4 * time.Second)
	n.run(4 * time.Second)
	for _, p := range nodes[:2] {
		if c := p.members.conduct[2]; p.members.active(2) || c.withheld || c.debt > time.Second {
			t.Errorf("node %d has it as %+v", p.id, c)
		}
	}
}

func TestOnlyTimeInWhichAnIdlePlayerCouldReturnCostsItsSeat(t *testing.T) {
	for name, c := range map[string]struct {
		stall time.Duration // in each 2 s
		kept  bool          // after twice the time that it has
	}{"heard": {0, false}, "stalling": {1800 * time.Millisecond, true}} {
		t.Run(name, func(t *testing.T) {
			n := newNetwork(t, "rtt=40ms")
			nodes := startRace(n, 3, Config{InputTimeout: 3 * time.Second})
			n.run(time.Second)
			idle := nodes[2]
			idle.pause(1500 * time.Millisecond)
			update := idle.update
			idle.update = func() {
				idle.watcher.loaded = false // it never catches up
				if n.now%(2*time.Second) >= c.stall {
					update()
				}
			}
			n.run(13 * time.Second)
			if kept := nodes[0].changes == nil; kept != c.kept {
				t.Errorf("another saw %q", nodes[0].changes)
			}
			n.until(20*time.Second, "the leave", func() bool { return nodes[0].changes != nil })
		})
	}
}

func TestASlowVoteMakesNoWithholderOfASilentPlayer(t *testing.T) {
	n := newNetwork(t, "rtt=40ms")
	nodes := startRace(n, 3, Config{})
	n.run(2 * time.Second)
	nodes[2].stopped = true
	nodes[1].statusMuted = nodes[0].id
	n.run(3 * time.Second)
	nodes[1].statusMuted = 0
	n.until(2*time.Second, "the vote", func() bool { return !nodes[0].members.active(2) })
	if nodes[0].members.conduct[2].withheld {
		t.Error("it counts as having withheld its inputs")
	}
}
