package manual_test

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/wire"
)

const protocolPage = "docs/protocol.md"

// The types of examples/minimal.
type (
	controls struct {
		X, Y float32 `wire:"range=-1..1,step=1/32"`
	}
	player struct {
		X, Y float32 `wire:"range=0..1024,step=1/64,lerp"`
	}
)

func TestTheProtocolsSchemasAndSealedPacket(t *testing.T) {
	pad, err := wire.Compile[controls]()
	must(t, err)
	entity, err := wire.Compile[player]()
	must(t, err)
	description, err := pad.Schema().MarshalBinary()
	must(t, err)
	var key secure.Key
	for i := range key {
		key[i] = byte(i)
	}
	text := strings.Join(readPage(t, protocolPage).prose, "\n")
	for _, want := range []string{
		fmt.Sprintf("`%016x`", pad.Schema().Hash()),
		fmt.Sprintf("`%016x`", entity.Schema().Hash()),
		fmt.Sprintf("`% x`", description),
		fmt.Sprintf("`% x`", secure.NewSealer(0x657269776b636974, key).Seal(nil, secure.Payload, []byte{0xf2, 1, 0, 0, 0})),
	} {
		if !strings.Contains(text, want) {
			t.Errorf("%s does not show %s", protocolPage, want)
		}
	}
}

// tap stands in for a room's driver, and keeps what the room sends.
type tap struct {
	drive.Host
	t    *testing.T
	sent [][]byte
}

func (*tap) Name() string                          { return "" }
func (*tap) Seed() (uint64, bool)                  { return 1, true }
func (*tap) Traffic(drive.ID) drive.Traffic        { return drive.Traffic{} }
func (h *tap) Send(_ drive.ID, payload []byte)     { h.sent = append(h.sent, bytes.Clone(payload)) }
func (h *tap) Close(_ drive.ID, why drive.Goodbye) { h.t.Fatalf("the room said %+v", why) }

func TestTheProtocolsConversation(t *testing.T) {
	game := tickwire.NewGame("minimal")
	pad, players := tickwire.Input[controls](game, "pad"), tickwire.Entity[player](game, "player")
	tickwire.Control(players, pad, func(s *tickwire.Step, p *player, in controls) {
		p.X, p.Y = p.X+in.X*20*s.Dt, p.Y+in.Y*20*s.Dt
	})
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{TickRate: 60})
	must(t, err)
	var id tickwire.ID
	room.OnJoin(func(p *tickwire.Peer) { id = players.SpawnFor(p, player{}) })
	core, host := drive.Core[drive.Room](room), &tap{t: t}
	core.Start(0, host)
	core.Handle(drive.Event{Kind: drive.Opened, From: 1, Who: drive.Who{Player: "a", Roles: uint32(token.Player)}})

	var now time.Duration
	row := regexp.MustCompile("(?m)^\\| (\\d+) \\| (client|room) \\| ([`0-9a-f ]+) \\|")
	for _, found := range row.FindAllStringSubmatch(strings.Join(readPage(t, protocolPage).prose, "\n"), -1) {
		tick, _ := strconv.ParseUint(found[1], 10, 64)
		packet, err := hex.DecodeString(strings.NewReplacer("`", "", " ", "").Replace(found[3]))
		must(t, err)
		for room.Tick() < tick {
			now = (time.Duration(room.Tick()+1)*time.Second + 59) / 60
			core.Advance(now)
		}
		switch {
		case found[2] == "client" && len(host.sent) == 0:
			core.Handle(drive.Event{From: 1, At: now, Payload: packet})
		case found[2] == "room" && len(host.sent) > 0 && bytes.Equal(host.sent[0], packet):
			host.sent = host.sent[1:]
		default:
			t.Fatalf("%s has %s\nbut by then the room has sent % x", protocolPage, found[0], host.sent)
		}
	}
	if p := players.Get(room, id); p == nil || *p != (player{X: 2.0 / 3, Y: 1.0 / 3}) {
		t.Errorf("the conversation leaves the player at %+v", p)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
