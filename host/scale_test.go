//go:build !js

package host_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

const perRoom = 4

// fill connects players to numbered rooms over real UDP, and waits until all play.
func (r *rig) fill(addr string, rooms int) {
	r.t.Helper()
	d := patient()
	d.Only = []string{token.UDP}
	// A client has 10 s for its hello, so few dial at once, and each says it without waiting for a frame.
	const atOnce = 10 * perRoom
	for first := 0; first < rooms*perRoom; first += atOnce {
		count := min(atOnce, rooms*perRoom-first)
		clients, failures := make([]*tickwire.Client, count), make([]error, count)
		var dialling sync.WaitGroup
		for i := range count {
			dialling.Go(func() {
				clients[i], failures[i] = r.dial(d, host.Dev{Addr: addr, Room: fmt.Sprint((first + i) / perRoom)})
			})
		}
		dialling.Wait()
		if err := errors.Join(failures...); err != nil {
			r.t.Fatal(err)
		}
		for _, client := range clients {
			r.adopt(client)
		}
	}
	r.expectAlive(r.players...)
}

func TestTwoHundredRoomsWhileOnePanics(t *testing.T) {
	rooms := 200
	if testing.Short() {
		rooms = 10
	}
	r := newRig(t, onLocalhost, host.Config{HandshakeRate: 1000, Open: func(string) (*tickwire.Room, error) {
		return trial.NewRoom(tickwire.RoomConfig{TickRate: 10})
	}})
	r.fill(r.Addr(), rooms) // at 10 Hz, as both ends share a machine that may be busy

	var tick uint64
	if err := r.Do(t.Context(), "0", func(room *tickwire.Room) {
		room.OnTick(func(s *tickwire.Step) { tick = s.Tick; panic("on purpose") })
	}); err != nil {
		t.Fatal(err)
	}
	for _, p := range r.players[:perRoom] {
		r.until("its players are told", func() bool { return p.Err() != nil })
		if !errors.Is(p.Err(), tickwire.ErrRoomFailed) {
			t.Errorf("they were told: %v", p.Err())
		}
	}
	r.expectAlive(r.players[perRoom:]...)
	for _, p := range r.players[perRoom:] {
		r.until("each sees its own room", func() bool { return p.sees() == perRoom })
	}
	r.until("the room is gone", func() bool { return len(r.Stats().Rooms) == rooms-1 })
	if stats := r.Stats(); stats.RoomPanics != 1 || stats.Sessions != (rooms-1)*perRoom {
		t.Errorf("%d panics, %d sessions", stats.RoomPanics, stats.Sessions)
	}
	if !strings.Contains(r.log.String(), fmt.Sprintf(`"room panicked" room=0 tick=%d `, tick)) {
		t.Error("the log does not name the room and its tick")
	}
}

// held is the live heap and the goroutines' stacks, in KiB.
func held() float64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc+m.StackInuse) / 1024
}

const (
	memoryRooms    = 200
	memoryClients  = memoryRooms * perRoom
	serverVariable = "TICKWIRE_MEMORY_SERVER"
)

// BenchmarkMemory reports what 200 rooms of 4 hold while they play at 60 Hz. The clients
// run in a second process, so that each side is measured alone.
func BenchmarkMemory(b *testing.B) {
	if addr := os.Getenv(serverVariable); addr != "" {
		r, idle := &rig{t: b}, held()
		r.fill(addr, memoryRooms)
		r.chatter(5 * time.Second)
		r.expectAlive(r.players...)
		fmt.Printf("each holds %f KiB\n", (held()-idle)/memoryClients)
		r.chatter(testenv.Patience)
		return
	}
	for b.Loop() {
		r := newRig(b, onLocalhost, host.Config{HandshakeRate: 1000})
		idle := held()
		for i := range memoryRooms {
			room, _ := trial.NewRoom(tickwire.RoomConfig{})
			_ = r.AddRoom(fmt.Sprint(i), room)
		}
		time.Sleep(time.Second)
		empty := held()

		cmd := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkMemory$", "-test.benchtime=1x")
		cmd.Env = append(os.Environ(), serverVariable+"="+r.Addr())
		client, _ := strconv.ParseFloat(testenv.StartCommand(b, cmd).Match(`each holds (\S+) KiB`), 64)
		if sessions := r.Stats().Sessions; sessions != memoryClients {
			b.Fatalf("%d sessions", sessions)
		}
		b.ReportMetric((empty-idle)/memoryRooms, "KiB/empty-room")
		b.ReportMetric((held()-empty)/memoryClients, "KiB/player-on-server")
		b.ReportMetric(client, "KiB/client")
		_, _ = cmd.Process.Kill(), r.Close()
	}
}
