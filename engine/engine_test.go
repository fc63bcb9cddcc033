//go:build !js

package engine_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/engine"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/boundary"
	"github.com/tickwire/tickwire/internal/roomtest"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/rollback"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/sim"
	"github.com/tickwire/tickwire/wire"
)

type controls struct{ X int8 }

type player struct {
	X     float32
	Name  string
	Items map[string][]uint8
}

func ExampleLibrary_Describe() {
	game := tickwire.NewGame("forgetful")
	tickwire.Input[controls](game, "pad")
	_, err := engine.New(engine.Client(game)).Describe(nil)
	fmt.Println(err)
	// Output: input "pad" has no rule once the package has initialised, so the library could not predict with it; call tickwire.Control in the package's init function, not in main or where the room is made
}

type hand struct{ Cards []struct{ Face any } }

func (*hand) EncodeWire(*wire.Writer)       {}
func (*hand) DecodeWire(*wire.Reader) error { return nil }

type tree struct{ Left *tree }

func (*tree) MarshalBinary() ([]byte, error) { return nil, nil }
func (*tree) UnmarshalBinary([]byte) error   { return nil }

func TestATypeThatCannotCrossIsNamed(t *testing.T) {
	game := tickwire.NewGame("cards")
	tickwire.Entity[struct{ Hand hand }](game, "seat")
	for want, part := range map[string]engine.Part{
		"field Hand.Cards[].Face is a interface {}": engine.Client(game),
		"field Left is a engine_test.tree":          engine.Session(rollback.Game[tree, controls]{Step: func(*tree, *rollback.Frame[controls]) {}}),
		"Step is not set":                           engine.Session(rollback.Game[int32, controls]{}),
	} {
		if _, err := engine.New(part).Describe(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// caller calls a library as an engine does.
type caller struct {
	t       *testing.T
	call    func(handle, method uint32, arg uint64, in unsafe.Pointer, inSize uintptr, out, message unsafe.Pointer) int32
	methods map[string]*boundary.Method
	events  map[string]int
	handle  uint32
	out     boundary.Buffer
	message boundary.Message
}

func newCaller(t *testing.T, library *engine.Library) *caller {
	var d boundary.Description
	text, err := library.Describe(nil)
	if err == nil {
		err = json.Unmarshal(text, &d)
	}
	if err != nil {
		t.Fatal(err)
	}
	c := &caller{t: t, methods: map[string]*boundary.Method{"Free": {Number: boundary.MethodFree}}}
	for _, m := range d.Classes[0].Methods {
		c.methods[m.Name] = m
	}
	c.events = map[string]int{}
	for _, e := range d.Classes[0].Events {
		c.events[e.Name] = e.Number
	}
	for _, member := range d.Classes[0].Members {
		for _, m := range member.Methods {
			c.methods[member.Name+" "+m.Name] = m
		}
	}
	c.call = library.Export(func(buffer unsafe.Pointer, size uintptr) bool {
		*(*boundary.Buffer)(buffer) = boundary.Buffer{Data: unsafe.Pointer(&make([]uint64, size)[0]), Capacity: 8 * size}
		return true
	})
	return c
}

func (c *caller) try(method string, in []byte) boundary.Code {
	c.out.Used = 0
	return boundary.Code(c.call(c.handle, uint32(c.methods[method].Number), 0, unsafe.Pointer(unsafe.SliceData(in)), uintptr(len(in)), unsafe.Pointer(&c.out), unsafe.Pointer(&c.message)))
}

func (c *caller) do(method string, in []byte) {
	if code := c.try(method, in); code != boundary.OK {
		c.t.Fatalf("%s: %d: %s", method, code, strings.TrimRight(string(c.message[:]), "\x00"))
	}
}

// connectArgument puts an address and a count in the source's DevServer, and the text after the argument.
func (c *caller) connectArgument(server string, count byte) []byte {
	params := c.methods["Connect"].In
	in := append(make([]byte, params.Size), server...)
	for _, f := range params.Fields[0].Type.Fields {
		if f.Name == "DevServer" {
			in[f.Offset], in[f.Offset+1], in[f.Offset+8] = byte(params.Size), byte(params.Size>>8), count
		}
	}
	options := params.Fields[1]
	for _, f := range options.Type.Fields {
		if f.Name == "Timeout" { // which outlasts a stall of the machine
			binary.LittleEndian.PutUint64(in[options.Offset+f.Offset:], uint64(testenv.Patience))
		}
	}
	return in
}

func TestASteadyFrameAllocatesNothing(t *testing.T) {
	game := tickwire.NewGame("steady")
	players := tickwire.Entity[player](game, "player")
	tickwire.Control(players, tickwire.Input[controls](game, "pad"), func(_ *tickwire.Step, p *player, in controls) { p.X += float32(in.X) })
	quiet := slog.New(slog.DiscardHandler)
	server, err := host.Listen(t.Context(), "127.0.0.1:0", host.Config{Log: quiet, Open: func(string) (*tickwire.Room, error) {
		room, err := tickwire.NewRoom(game, tickwire.RoomConfig{})
		if err == nil {
			players.Spawn(room, player{Name: "Ada", Items: map[string][]uint8{"a": {1}, "b": {2, 3}}})
		}
		return room, err
	}})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(t.Context()) }()

	c := newCaller(t, engine.New(engine.Client(game)))
	if code := c.try("Connect", c.connectArgument(server.Addr(), 200)); code != boundary.Invalid {
		t.Errorf("a string that runs past its argument gave code %d", code)
	}
	c.do("Connect", c.connectArgument(server.Addr(), byte(len(server.Addr()))))
	c.handle = *(*uint32)(c.out.Last)
	input := []byte{1}
	frame := func() {
		c.do("pad Set", input)
		c.do("Update", nil)
		c.do("Stats", nil)
		c.do("player Render", nil)
	}
	testenv.Eventually(t, "the entity is drawn", func() bool { frame(); return (*[2]uint64)(c.out.Last)[1] == 1 })
	if allocations := testing.AllocsPerRun(2000, frame); allocations != 0 && !testenv.Race() {
		t.Errorf("a frame made %v allocations", allocations)
	}
	c.do("Free", nil)
	if code := c.try("Update", nil); code != boundary.BadHandle {
		t.Errorf("a freed handle gave code %d", code)
	}
}

func TestARestoreIsAnEvent(t *testing.T) {
	game, store := tickwire.NewGame("lasting"), save.Memory()
	players, quiet := tickwire.Entity[player](game, "player"), slog.New(slog.DiscardHandler)
	serve := func(addr string) *host.Server {
		server, err := host.Listen(t.Context(), addr, host.Config{Log: quiet, Store: store, Open: func(string) (*tickwire.Room, error) {
			room, err := tickwire.NewRoom(game, tickwire.RoomConfig{Saving: true, Log: quiet})
			if err == nil {
				players.Spawn(room, player{})
			}
			return room, err
		}})
		if err != nil {
			t.Fatal(err)
		}
		go func() { _ = server.Serve(t.Context()) }()
		return server
	}
	first, c := serve("127.0.0.1:"+testenv.FreePort(t)), newCaller(t, engine.New(engine.Client(game)))
	addr := first.Addr()
	c.do("Connect", c.connectArgument(addr, byte(len(addr))))
	c.handle = *(*uint32)(c.out.Last)
	defer c.do("Free", nil)
	testenv.Eventually(t, "the entity is drawn", func() bool {
		c.do("Update", nil)
		c.do("player Render", nil)
		return (*[2]uint64)(c.out.Last)[1] == 1
	})
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	serve(addr)

	type restore struct {
		tick     uint64
		wentBack bool
	}
	type event struct {
		kind  uint32
		_     uint64
		value *restore
		_     uintptr
	}
	var got restore
	testenv.Eventually(t, "the event", func() bool {
		c.do("Update", nil)
		list := (*struct {
			first *event
			count uint64
		})(c.out.Last)
		for _, e := range unsafe.Slice(list.first, list.count) {
			if int(e.kind) == c.events["Restore"] {
				got = *e.value
			}
		}
		return got.tick != 0
	})
	if got.wentBack {
		t.Error("a server that stopped in good order went back")
	}
}

func TestAnEngineSeeksInAReplay(t *testing.T) {
	game, quiet := tickwire.NewGame("recorded"), slog.New(slog.DiscardHandler)
	newRoom := func(config tickwire.RoomConfig) (*tickwire.Room, error) { return tickwire.NewRoom(game, config) }
	var file bytes.Buffer
	recorded := roomtest.Serve(t, game, roomtest.NewRoom(t, game, tickwire.RoomConfig{Record: &file}), sim.Config{})
	recorded.Run(time.Minute)
	roomtest.Must(t, recorded.Close())
	server, err := host.Listen(t.Context(), "127.0.0.1:0", host.Config{Log: quiet, Open: func(string) (*tickwire.Room, error) {
		recording, err := replay.NewReader(bytes.NewReader(file.Bytes()))
		if err != nil {
			return nil, err
		}
		return tickwire.NewReplayRoom(recording, newRoom)
	}})
	roomtest.Must(t, err)
	go func() { _ = server.Serve(t.Context()) }()

	c := newCaller(t, engine.New(engine.Client(game)))
	c.do("Connect", c.connectArgument(server.Addr(), byte(len(server.Addr()))))
	c.handle = *(*uint32)(c.out.Last)
	defer c.do("Free", nil)
	c.do("SetSpeed", make([]byte, 8))
	c.do("Seek", binary.LittleEndian.AppendUint64(nil, uint64(50*time.Second)))
	testenv.Eventually(t, "a pause at 50 s", func() bool {
		c.do("Update", nil)
		c.do("SnapshotTick", nil)
		return *(*uint64)(c.out.Last) == 50*60
	})
}
