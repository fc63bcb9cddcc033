package tickwire_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/token"
)

// The operations of a script, in the low two bits. The rest are a channel or a count.
const (
	fuzzMessage = iota
	fuzzState
	fuzzRun
	fuzzOther
)

// newFuzzGame has one of every kind of declaration, so that any message id finds a parser.
func newFuzzGame() *gunners {
	g := newGunners()
	tickwire.Entity[[]string](g.Game, "cursor", tickwire.OwnerWritten())
	tickwire.Effect[string](g.Game, "effect")
	tickwire.Join[string, []byte](g.Game, "join")
	tickwire.Static[[]uint16](g.Game, "level")
	tickwire.Request[[]string, string](g.Game, "request")
	tickwire.Single[uint8](g.Game, "single")
	tickwire.Control(g.players, g.pad, func(s *tickwire.Step, _ *walker, _ controls) { count(g.players.Seen(s)) })
	return g
}

func addFuzzSeeds(f *testing.F, opening []byte) {
	for id := range byte(20) {
		script := testenv.Step(nil, fuzzMessage|id%5<<2, id, 1, 2, 3, 4, 5, 6, 7, 8, 9)
		f.Add(id%4 == 0, opening[:int(id%2)*len(opening)], testenv.Step(script, fuzzState, id, 0xff, 3, 0, 0x55, 9, 9, 9))
	}
}

// playScript runs a script of at most a second, and gives its steps to the hostile side.
func playScript(m *match, script []byte, forge func(state []byte, channel int, message []byte), other func([]byte)) {
	end := m.Now() + second
	for op, body := range testenv.Steps(script) {
		switch n := int(op >> 2); op & 3 {
		case fuzzMessage:
			forge(nil, n, body)
		case fuzzState:
			forge(body, 0, nil)
		case fuzzRun:
			m.Run(min(time.Duration(n)*5*ms, end-m.Now()))
		case fuzzOther:
			other(body)
		}
	}
	m.Run(60 * ms)
}

func flip(payload, bits []byte) []byte {
	for i, b := range bits[:min(len(bits), len(payload))] {
		payload[i] ^= b
	}
	return payload
}

// FuzzHostileClient checks that nothing a player or a debugger says, before or after it
// is admitted, stops the room or the other player.
func FuzzHostileClient(f *testing.F) {
	addFuzzSeeds(f, make([]byte, 200))
	for _, request := range []string{
		`{"Query":{"Peer":1,"Bytes":true,"EntityType":"player","Skip":1,"Owner":1}}`, `{"Control":{"Action":"step"}}`,
		`{"Control":{"Action":"net","Peer":1,"Up":"rtt=9ms,loss=5%","Down":"lan"}}`, `{"Control":{"Action":"scale","Scale":0.5}}`,
	} {
		f.Add(true, []byte{}, testenv.Step(testenv.Step(nil, fuzzOther, []byte(request)...), fuzzRun|63<<2))
	}
	f.Add(false, []byte{}, testenv.Step(nil, fuzzOther, make([]byte, 30)...))
	g := newFuzzGame()
	f.Fuzz(func(t *testing.T, tool bool, flips, script []byte) {
		m := g.start(t, "rtt=2ms", tickwire.RoomConfig{DebugControls: true})
		honest := m.join(sim.ClientConfig{})
		// Flipped bits reach deeper than invented ones: first in the hello, then in inputs.
		config := sim.ClientConfig{Tamper: func(payload []byte) []byte { return flip(payload, flips) }}
		if tool {
			config.Roles = token.Admin
		}
		hostile := m.joinWith(g.Game, tickwire.ClientConfig{Tool: tool}, config)
		m.Run(100 * ms)
		if flips = nil; hostile.Status() != tickwire.Playing {
			script = nil
		}
		playScript(m, script, func(state []byte, channel int, message []byte) {
			if hostile.Err() == nil {
				tickwire.ForgePacket(hostile.Client, state, channel, message)
			}
		}, func(body []byte) {
			var request struct { // as the debugger's page sends it
				Query   *tickwire.DebugQuery
				Control tickwire.DebugControl
			}
			if !tool || json.Unmarshal(body, &request) != nil {
				flips = body
			} else if request.Query == nil {
				_ = hostile.Debug(request.Control)
			} else if watch, err := hostile.Watch(func(*tickwire.DebugReport) {}); err == nil {
				watch.SetQuery(*request.Query)
			}
		})
		must(t, honest.Err())
	})
}

// FuzzHostileServer checks that nothing a server says, its welcome included, panics a
// player or a debugger, or makes it run ticks without bound.
func FuzzHostileServer(f *testing.F) {
	g := newFuzzGame()
	addFuzzSeeds(f, tickwire.WelcomeMessage(newRoom(f, g.Game, tickwire.RoomConfig{}), false))
	f.Add(true, tickwire.WelcomeMessage(newRoom(f, g.Game, tickwire.RoomConfig{}), true), []byte{})
	f.Fuzz(func(t *testing.T, tool bool, welcome, script []byte) {
		m := g.start(t, "rtt=2ms", tickwire.RoomConfig{})
		var config sim.ClientConfig
		if tool {
			config.Roles = token.Admin
		}
		if len(welcome) > 0 {
			config.Tamper = func([]byte) []byte { return nil } // so the true welcome never comes
		}
		p := m.joinWith(g.Game, tickwire.ClientConfig{Tool: tool}, config)
		if !tool {
			p.frame = func() { g.pad.Set(p.Client, controls{X: 1, Fire: true}) }
			p.draw = func() { count(g.players.Render(p.Client)) }
		}
		forge := func(state []byte, channel int, message []byte) {
			tickwire.ForgeServerPacket(m.room, state, channel, message)
		}
		if m.Run(34 * ms); len(welcome) > 0 {
			forge(nil, tickwire.OrderedChannel, welcome)
			forge(nil, tickwire.OrderedChannel, []byte{tickwire.ReadyMessage})
		}
		m.Run(66 * ms)
		ticks, start := p.Stats().Ticks, m.Now()
		playScript(m, script, forge, func([]byte) { _, _ = p.Watch(func(*tickwire.DebugReport) {}) })
		frames := uint64((m.Now()-start)/(second/60)) + 2
		atMost(t, "ticks run", p.Stats().Ticks-ticks, frames*134)
	})
}

// FuzzPlayback changes a real recording behind its checksums: its set-up, and its records.
func FuzzPlayback(f *testing.F) {
	file, err := os.ReadFile("testdata/room-v1.replay")
	must(f, err)
	golden, err := replay.NewReader(bytes.NewReader(file))
	must(f, err)
	var records [][]byte
	for frame, err := range golden.Frames() {
		must(f, err)
		records = append(records, bytes.Clone(frame.Record))
	}
	f.Add(golden.Header().Meta[tickwire.SetupKey], uint16(20), testenv.Step(testenv.Step(nil, 30<<1), 1, records[40]...))
	g := newBusyGame(1)
	f.Fuzz(func(t *testing.T, setup string, tickRate uint16, script []byte) {
		header := golden.Header()
		header.Meta, header.TickRate = maps.Clone(header.Meta), int(tickRate)
		header.Meta[tickwire.SetupKey] = setup
		var out bytes.Buffer
		w, err := replay.NewWriter(&out, header)
		must(t, err)
		sound := records
		for op, body := range testenv.Steps(script) {
			if op&1 == 1 {
				must(t, w.Frame(body))
				continue
			}
			for n := op >> 1; n > 0 && len(sound) > 0; n, sound = n-1, sound[1:] {
				must(t, w.Frame(sound[0]))
			}
		}
		must(t, w.Close())
		reader, err := replay.NewReader(&out)
		must(t, err)
		playback, err := tickwire.NewPlayback(reader)
		if err != nil {
			return
		}
		config := playback.Config()
		config.Log = quiet
		if _, err := tickwire.NewRoom(g.Game, config); err == nil {
			_ = playback.Verify(g.newRoom(t, config, func() int32 { panic("a playback ran slow work") }))
		}
	})
}
