package rollback

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/link"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/wire"
)

// tape is what one node of an honest match heard. Playing it to a new session costs a
// fraction of running the whole match again.
type tape struct {
	*port
	config Config
	turns  []turn
}

// turn is one Update.
type turn struct {
	now    time.Duration
	events []drive.Event
}

func (t *tape) Poll() (drive.Event, bool) {
	event, ok := t.port.Poll()
	if ok {
		event.Payload = bytes.Clone(event.Payload)
		last := &t.turns[len(t.turns)-1]
		last.events = append(last.events, event)
	}
	return event, ok
}

// deck is the mesh that plays a tape.
type deck struct {
	*tape
	turn
}

func (d *deck) Now() time.Duration    { return d.now }
func (d *deck) Send(drive.ID, []byte) {}
func (d *deck) Ask([]byte)            {}
func (d *deck) Close()                {}

func (d *deck) Poll() (event drive.Event, ok bool) {
	if ok = len(d.events) > 0; ok {
		event, d.events = d.events[0], d.events[1:]
	}
	return event, ok
}

// tapeMatch follows a founder, a player, a spectator and one who takes a vacant seat.
func tapeMatch(f *testing.F) (tapes []*tape, nodes []*racer) {
	n := newNetwork(f, "rtt=2ms")
	follow := func(config Config) {
		p := joinRace(n, config)
		t, update := &tape{port: p.port, config: config}, p.update
		p.mesh, p.update = t, func() { t.turns = append(t.turns, turn{now: t.Now()}); update() }
		tapes, nodes = append(tapes, t), append(nodes, p)
	}
	follow(Config{Players: 3, Name: "A"})
	follow(Config{Players: 3, Name: "B"})
	leaver := joinRace(n, Config{Players: 3, Name: "C"})
	follow(Config{Spectator: true})
	n.run(12 * tick)
	leaver.kill(0)
	follow(Config{Name: "C"})
	n.until(2*time.Second, "the return", func() bool { return nodes[3].Status() == Playing && nodes[2].Status() == Watching })
	n.run(4 * tick)
	return tapes, nodes
}

// FuzzPeer says anything to a node, in the name of any other, at any point of a match.
func FuzzPeer(f *testing.F) {
	const message, inputs, play, wait = 0, 1, 2, 3
	tapes, nodes := tapeMatch(f)
	r := rand.New(rand.NewPCG(1, 1))
	for i := range byte(48) {
		script, forger := testenv.Step(nil, play|(i/2+1)<<2), nodes[i%2]
		if forger.forge(r); i < 4 {
			forger.sendHello(forger.peers[0])
		}
		script = testenv.Step(script, message, forger.out.Bytes()...)
		script = testenv.Step(script, inputs, forger.writeInputs(forger.peerOf(nodes[1-i%2].id))...)
		script = testenv.Step(script, inputs, forger.writeStatus(&gossip{})...)
		f.Add(i, testenv.Step(script, wait|i<<2))
	}
	f.Fuzz(func(t *testing.T, who byte, script []byte) {
		d := &deck{tape: tapes[int(who)%len(tapes)]}
		s, err := New(race, d.config)
		if err != nil {
			t.Fatal(err)
		}
		drive.Core(s).Attach(d)
		turns, late := d.turns, time.Duration(0)
		update := func(count int) {
			for ; count > 0 && s.err == nil; count-- {
				if d.now += tick; len(turns) > 0 {
					d.turn, turns = turns[0], turns[1:]
					d.now += late
				}
				_ = s.Update(pad{X: int8(len(turns))})
			}
		}
		for op, body := range testenv.Steps(script) {
			n := int(op >> 2)
			switch op & 3 {
			case play:
				update(min(n, len(turns)+1))
			case wait:
				stride := time.Duration(n*n) * 4 * time.Millisecond
				late, d.now = late+stride, d.now+stride
				update(1)
			default:
				if len(s.peers) == 0 || s.err != nil {
					continue
				}
				switch p := s.peers[n%len(s.peers)]; {
				case p.gone():
				case op&3 == inputs && len(body) > 0 && body[0] == statusPacket:
					s.readStatus(p, body)
				case op&3 == inputs:
					s.readInputs(p, d.now, link.Incoming{Sequence: p.stream.newest, State: body})
				default:
					s.in.Reset(body)
					if s.readMessage(p, &s.in); s.in.Err() != nil {
						s.disconnect(p)
					}
				}
				s.vote(0)
			}
		}
		update(3)
		s.Players(nil)
		s.Stats()
		if _, _, fraction := s.View(); !(fraction >= 0 && fraction <= 1) || s.Confirmed() > s.Frame() {
			t.Fatalf("frame %d and %v, confirmed %d", s.Frame(), fraction, s.Confirmed())
		}
	})
}

// FuzzPlayback fills a well-formed recording with any records, states and jumps.
func FuzzPlayback(f *testing.F) {
	const frame, hashed, state, jump = 0, 1, 2, 3
	rules, err := compile(race)
	if err != nil {
		f.Fatal(err)
	}
	blank, _ := rules.states.encode(nil, new(board))
	f.Add(uint8(2), uint64(0), slices.Concat(
		testenv.Step(nil, state, blank...), testenv.Step(nil, frame, 0xFF, 0x55, 3), testenv.Step(nil, state, blank...),
		testenv.Step(nil, hashed, 0), testenv.Step(nil, jump|9<<2, blank...), testenv.Step(nil, frame, 0)))
	header := replay.Header{Kind: replay.KindRollback, Game: race.Name, Schemas: map[string]*wire.Schema{replay.InputSchema: rules.inputs.Schema()}}
	f.Fuzz(func(t *testing.T, players uint8, first uint64, script []byte) {
		var file bytes.Buffer
		header.Players, header.FirstFrame = int(players), first
		w, err := replay.NewWriter(&file, header)
		if err != nil {
			t.Fatal(err)
		}
		written := uint64(0)
		for op, body := range testenv.Steps(script) {
			// What the writer refuses is left out.
			switch written++; op & 3 {
			case frame:
				_ = w.Frame(body)
			case hashed:
				_ = w.HashedFrame(body, 0)
			case state:
				_ = w.State(body)
			case jump:
				_ = w.Jump(first+1<<(op>>2), body)
			}
		}
		_ = w.Close()
		recording, err := replay.NewReader(bytes.NewReader(file.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		p, err := NewPlayback(race, recording)
		if err != nil {
			return
		}
		for steps := uint64(1); p.Step() == nil; steps++ {
			if steps > written {
				t.Fatalf("%d records played as %d frames", written, steps)
			}
		}
		if p.SeekFrame(first+written/2) == nil && p.Frame() < first+written/2 {
			t.Fatalf("seeking %d came to %d", first+written/2, p.Frame())
		}
	})
}
