package tickwire_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv"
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

func addFuzzSeeds(f *testing.F, opening []byte) {
	for id := range byte(20) {
		script := testenv.Step(nil, fuzzMessage|id%5<<2, id, 1, 2, 3, 4, 5, 6, 7, 8, 9)
		f.Add(id%4 == 0, opening[:int(id%2)*len(opening)], testenv.Step(script, fuzzState, id, 0xff, 3, 0, 0x55, 9, 9, 9))
	}
}

// playScript runs a script of at most a second, and gives its steps to the hostile side.
func playScript(m *roomtest.Match, script []byte, forge func(state []byte, channel int, message []byte), other func([]byte)) {
	end := m.Now() + time.Second
	for op, body := range testenv.Steps(script) {
		switch n := int(op >> 2); op & 3 {
		case fuzzMessage:
			forge(nil, n, body)
		case fuzzState:
			forge(body, 0, nil)
		case fuzzRun:
			m.Run(min(time.Duration(n)*5*time.Millisecond, end-m.Now()))
		case fuzzOther:
			other(body)
		}
	}
	m.Run(60 * time.Millisecond)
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
	g := roomtest.NewFuzzGame()
	f.Fuzz(func(t *testing.T, tool bool, flips, script []byte) {
		m := g.Start(t, "rtt=2ms", tickwire.RoomConfig{DebugControls: true})
		honest := m.Add(sim.ClientConfig{})
		// Flipped bits reach deeper than invented ones: first in the hello, then in inputs.
		config := sim.ClientConfig{Tamper: func(payload []byte) []byte { return flip(payload, flips) }}
		if tool {
			config.Roles = token.Admin
		}
		hostile := m.AddWith(g.Game, tickwire.ClientConfig{Tool: tool}, config)
		m.Run(100 * time.Millisecond)
		if flips = nil; hostile.Status() != tickwire.Playing {
			script = nil
		}
		playScript(m, script, func(state []byte, channel int, message []byte) {
			if hostile.Err() == nil {
				roomtest.ForgePacket(hostile.Client, state, channel, message)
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
		roomtest.Must(t, honest.Err())
	})
}

// FuzzHostileServer checks that nothing a server says, its welcome included, panics a
// player or a debugger, or makes it run ticks without bound.
func FuzzHostileServer(f *testing.F) {
	g := roomtest.NewFuzzGame()
	addFuzzSeeds(f, roomtest.WelcomeMessage(roomtest.NewRoom(f, g.Game, tickwire.RoomConfig{}), false))
	f.Add(true, roomtest.WelcomeMessage(roomtest.NewRoom(f, g.Game, tickwire.RoomConfig{}), true), []byte{})
	f.Fuzz(func(t *testing.T, tool bool, welcome, script []byte) {
		m := g.Start(t, "rtt=2ms", tickwire.RoomConfig{})
		var config sim.ClientConfig
		if tool {
			config.Roles = token.Admin
		}
		if len(welcome) > 0 {
			config.Tamper = func([]byte) []byte { return nil } // so the true welcome never comes
		}
		p := m.AddWith(g.Game, tickwire.ClientConfig{Tool: tool}, config)
		if !tool {
			p.Frame = func() { g.Pad.Set(p.Client, roomtest.Controls{X: 1, Fire: true}) }
			p.Draw = func() { roomtest.Count(g.Players.Render(p.Client)) }
		}
		forge := func(state []byte, channel int, message []byte) {
			roomtest.ForgeServerPacket(m.Room, state, channel, message)
		}
		if m.Run(34 * time.Millisecond); len(welcome) > 0 {
			forge(nil, roomtest.OrderedChannel, welcome)
			forge(nil, roomtest.OrderedChannel, []byte{roomtest.ReadyMessage})
		}
		m.Run(66 * time.Millisecond)
		ticks, start := p.Stats().Ticks, m.Now()
		playScript(m, script, forge, func([]byte) { _, _ = p.Watch(func(*tickwire.DebugReport) {}) })
		frames := uint64((m.Now()-start)/(time.Second/60)) + 2
		roomtest.AtMost(t, "ticks run", p.Stats().Ticks-ticks, frames*134)
	})
}
