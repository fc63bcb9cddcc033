package session_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/testenv/allocs"
	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/sim"
)

func TestRoomsOpenOnDemandAndCloseWhenEmpty(t *testing.T) {
	made := map[string]*echoRoom{}
	f := setUpWith(t, sim.Config{MaxRooms: 3, Open: func(name string) (*tickwire.Room, error) {
		if name == "secret" {
			return nil, errors.New("the database password is wrong")
		}
		made[name] = newEchoRoom()
		made[name].mark = name[0]
		return made[name].public(), nil
	}})
	err := f.awaitEnd(f.join(sim.ClientConfig{Room: "secret"}), second)
	if wantReason(t, err, drive.NoSuchRoom); strings.Contains(err.Error(), "password") {
		t.Errorf("the client was told %q", err)
	}
	a1, a2, b := f.play(sim.ClientConfig{Room: "a"}), f.play(sim.ClientConfig{Room: "a"}), f.play(sim.ClientConfig{Room: "b"})
	if a1.mark != 'a' || a2.mark != 'a' || b.mark != 'b' || len(made["a"].events) != 2 {
		t.Fatalf("echoes came from %c, %c and %c", a1.mark, a2.mark, b.mark)
	}
	wantReason(t, f.awaitEnd(f.join(sim.ClientConfig{Room: "c"}), second), drive.Full)
	a1.line.Close()
	a2.line.Close()
	b.Kill()
	f.Run(6 * second)
	if got := f.Rooms(); !slices.Equal(got, []string{"", "b"}) || made["a"].stops != 1 {
		t.Fatalf("while b's player is away, the rooms are %q", got)
	}
	f.Run(window + 5*second)
	if got := f.Rooms(); !slices.Equal(got, []string{""}) || f.Err() != nil {
		t.Fatalf("at the end the rooms are %q, with %v", got, f.Err())
	}
}

func TestAPanicEndsOneRoom(t *testing.T) {
	for name, arm := range map[string]func(*echoRoom){
		"tick":  func(r *echoRoom) { r.onTick = func() { panic("boom") } },
		"event": func(r *echoRoom) { r.onEvent = func(drive.Event) { panic("boom") } },
		"work":  func(r *echoRoom) { r.host.Go(func(context.Context) func() { panic("boom") }) },
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			f := setUpWith(t, sim.Config{Log: slog.New(slog.NewTextHandler(&log, nil))})
			doomed := f.addRoom("doomed", newEchoRoom())
			victim, bystander := f.play(sim.ClientConfig{Room: "doomed"}), f.play(sim.ClientConfig{})
			arm(doomed)
			wantReason(t, f.awaitEnd(victim, second), drive.RoomFailed)
			f.awaitEcho(bystander, 2*tick)
			if want := fmt.Sprintf("room=doomed tick=%d", doomed.ticks); !strings.Contains(log.String(), want) || !strings.Contains(log.String(), "boom") {
				t.Errorf("the log lacks %q: %s", want, &log)
			}
			if doomed.stops != 1 || f.ServerStats().RoomPanics != 1 || !errors.Is(f.Err(), drive.RoomFailed) {
				t.Errorf("%d stops, %v, %+v", doomed.stops, f.Err(), f.ServerStats())
			}
		})
	}
}

func TestAPanicInOpenRefusesItsClients(t *testing.T) {
	f := setUpWith(t, sim.Config{Open: func(string) (*tickwire.Room, error) { panic("boom") }})
	wantReason(t, f.awaitEnd(f.join(sim.ClientConfig{Room: "new"}), second), drive.RoomFailed)
	f.play(sim.ClientConfig{})
}

func TestARoomThatIsDoneStops(t *testing.T) {
	f := setUp(t, 1, "lan")
	p := f.play(sim.ClientConfig{})
	f.room.done = true
	wantReason(t, f.awaitEnd(p, second), drive.Shutdown)
	if f.room.stops != 1 || len(f.Rooms()) != 0 {
		t.Errorf("%d stops, and rooms %q", f.room.stops, f.Rooms())
	}
}

func TestDrainKeepsPlayersAndShutdownTellsEach(t *testing.T) {
	f := setUp(t, 1, "rtt=60ms,loss=20%")
	var players []*player
	for range 20 {
		players = append(players, f.play(sim.ClientConfig{}))
	}
	f.Drain()
	players[0].ChangeAddress()
	f.Run(5 * second)
	f.awaitEcho(players[0], second)
	f.Shutdown("back at six")
	for _, p := range players {
		if err := f.awaitEnd(p, second); !errors.Is(err, drive.Goodbye{Reason: drive.Shutdown, Text: "back at six"}) {
			t.Errorf("%s got %q", p.Player(), err)
		}
	}
}

// The player itself fails the test if it reads an echo from the room before.
func TestTransferKeepsRoomsApart(t *testing.T) {
	for seed := range seeds(20) {
		f := setUp(t, seed, "rtt=60ms,jitter=30ms,loss=20%,reorder=30%")
		rooms := []*echoRoom{f.room, f.addRoom("next", newEchoRoom())}
		// Frame sends before the player has polled, when its news is oldest.
		var p *player
		p = f.join(sim.ClientConfig{FrameRate: 300, Frame: func() { p.Send([]byte{p.rooms}) }})
		f.awaitEcho(p, 5*second)
		if err := f.room.host.Transfer(f.room.last().From, "nowhere"); !errors.Is(err, drive.NoSuchRoom) {
			t.Fatalf("a transfer to no room gave %v", err)
		}
		for stay := byte(2); stay < 8; stay++ {
			from, to := rooms[stay%2], rooms[1-stay%2]
			to.onEvent = func(ev drive.Event) {
				if ev.Kind == drive.Packet && ev.Payload[0] != stay {
					t.Fatalf("seed %d: room number %d read a packet meant for %d", seed, stay, ev.Payload[0])
				}
			}
			if stay == 5 {
				p.ChangeAddress()
			}
			if err := from.host.Transfer(from.last().From, to.host.Name()); err != nil {
				t.Fatal(err)
			}
			f.Run(5 * second)
			f.awaitEcho(p, second)
			if p.rooms != stay || to.last().Who.Player != "player1" {
				t.Fatalf("seed %d: the client is in room number %d, and the room saw %+v", seed, p.rooms, to.last())
			}
		}
	}
}

func TestSlowWorkReturnsAsACall(t *testing.T) {
	f := setUpWith(t, sim.Config{WorkDelay: 300 * ms})
	f.Run(second)
	finished := false
	f.room.host.Go(func(context.Context) func() { return func() { finished = true } })
	if !f.RunUntil(second, func() bool { return finished }) || f.Now() != 1300*ms {
		t.Errorf("finished is %v at %v", finished, f.Now())
	}
}

func TestShapeSlowsOneSession(t *testing.T) {
	f := setUp(t, 1, "")
	p := f.play(sim.ClientConfig{})
	id := f.room.last().From
	roundTrip := func() int {
		p.quiet = true
		f.Run(second)
		p.quiet = false
		return int(f.awaitEcho(p, second) / (100 * ms))
	}
	if err := f.room.host.Shape(id, "up=/etc/hosts", ""); err == nil {
		t.Error("a spec that names a file was accepted")
	}
	for _, c := range []struct {
		up, down string
		tenths   int
	}{{"rtt=200ms", "rtt=400ms", 3}, {"", "rtt=400ms", 2}, {"", "", 0}} {
		if err := f.room.host.Shape(id, c.up, c.down); err != nil {
			t.Fatal(err)
		}
		if got := roundTrip(); got != c.tenths {
			t.Errorf("with %q and %q a round trip took %d tenths of a second", c.up, c.down, got)
		}
	}
	if err := f.room.host.Shape(id, "blackout=0s+8s", "blackout=0s+8s"); err != nil {
		t.Fatal(err)
	}
	f.Run(9 * second)
	f.awaitEcho(p, 2*tick)
	if got := f.room.kinds(); got[1] != drive.Away || got[2] != drive.Back {
		t.Errorf("across a shaped blackout the room saw %v", got)
	}
}

func TestAFloodCostsOnlyItsSender(t *testing.T) {
	f := setUp(t, 1, "")
	flooder, honest := f.play(sim.ClientConfig{}), f.play(sim.ClientConfig{})
	f.Run(second)
	missing := int(honest.sent) - honest.echoes
	for range 30 {
		for range 2000 {
			flooder.Send([]byte{1})
		}
		f.Run(tick)
	}
	if now := int(honest.sent) - honest.echoes; now > missing+1 || f.ServerStats().Dropped.Overflowed == 0 {
		t.Errorf("the honest player misses %d echoes; %+v", now, f.ServerStats().Dropped)
	}
}

func TestBothEndsCountTheSameTraffic(t *testing.T) {
	f := setUp(t, 1, "")
	p := f.play(sim.ClientConfig{})
	f.Run(second)
	client, wire, server, all := p.line.Traffic(), p.Traffic(), f.room.host.Traffic(f.room.last().From), f.ServerStats()
	if client.BytesSent != wire.Up.Bytes || client.BytesReceived != wire.Down.Bytes || all.BytesSent != wire.Down.Bytes || all.BytesReceived != wire.Up.Bytes {
		t.Errorf("client %+v, wire %+v, server %+v", client, wire, all)
	}
	// A session begins after the request, the response and the hello.
	if server.PacketsReceived != wire.Up.Packets-3 || server.PacketsSent != wire.Down.Packets-2 {
		t.Errorf("session %+v, wire %+v", server, wire)
	}
}

func TestSteadyCost(t *testing.T) {
	f := setUp(t, 1, netsim.Reference)
	p := f.play(sim.ClientConfig{})
	f.Run(30 * second)
	p.ResetTraffic()
	if n := allocs.Count(t, func() { f.Run(20 * second) }); n != 0 {
		t.Errorf("20 seconds of play allocated %v times", n)
	}
	// The prefix, two bytes of sequence and the tag, around payloads of 5 and 6.
	if got := p.Traffic(); got.Up.Bytes != got.Up.Packets*(19+5) || got.Down.Bytes != got.Down.Packets*(19+6) || got.Up.Plaintext != got.Up.Packets*5 {
		t.Errorf("playing cost %+v", got)
	}
	p.quiet = true
	f.Run(second)
	p.ResetTraffic()
	f.Run(100 * second)
	if got := p.Traffic(); got.Up.Bytes > 100*140 || got.Down.Bytes > 100*140 || got.Up.Packets < 100 || got.Down.Packets < 100 {
		t.Errorf("100 idle seconds cost %+v", got)
	}
}

// BenchmarkSessions reports simulated player-seconds for each real one, with
// cores that only echo.
func BenchmarkSessions(b *testing.B) {
	f := setUp(b, 1, "mobile")
	for range 8 {
		f.play(sim.ClientConfig{})
	}
	f.Run(30 * second)
	b.ReportAllocs()
	for b.Loop() {
		f.Run(second)
	}
	b.ReportMetric(8*float64(b.N)/b.Elapsed().Seconds(), "player-s/s")
}
