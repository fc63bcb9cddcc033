//go:build !js

package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/replay"
	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

func openSaving(string) (*tickwire.Room, error) {
	return trial.NewRoom(tickwire.RoomConfig{Saving: true, ResumeWindow: testenv.Patience})
}

// openBuild is another build of the trial game, whose players are a P.
func openBuild[P any](string) (*tickwire.Room, error) {
	game := tickwire.NewGame("trial")
	tickwire.Input[trial.Controls](game, "pad")
	players := tickwire.Entity[P](game, "player")
	echo := tickwire.Command[trial.Number](game, "echo", tickwire.ReliableOrdered)
	room, err := tickwire.NewRoom(game, tickwire.RoomConfig{Saving: true})
	if err == nil {
		room.OnJoin(func(p *tickwire.Peer) { players.SpawnFor(p, *new(P)) })
		echo.Handle(room, func(from *tickwire.Peer, n trial.Number) { _ = echo.SendTo(from, n) })
	}
	return room, err
}

type armedPlayer struct {
	X    float32 `wire:"range=0..65536,step=1/64,lerp"`
	Ammo uint8
}

// followers are the players of a room that is to move, one on each transport.
type followers struct {
	*rig
	restores, wentBack int
}

func follow(r *rig, room string, transports ...string) *followers {
	f := &followers{rig: r}
	for _, name := range transports {
		d := patient()
		d.Only = []string{name}
		d.Transports = map[string]func(context.Context, token.Endpoint) (transport.Transport, error){
			token.WebTransport: func(ctx context.Context, e token.Endpoint) (transport.Transport, error) {
				return webtransport.Dial(ctx, e.Address, e.CertHashes...)
			},
		}
		f.join(d, grantsOf(r.Server, token.Claims{Player: name, Room: room})).OnRestore(func(r tickwire.Restore) {
			f.restores++
			if r.WentBack {
				f.wentBack++
			}
		})
	}
	f.chatter(100 * time.Millisecond)
	return f
}

// expectMoves plays on until the room has moved so often, and checks that nothing was lost.
func (f *followers) expectMoves(moves int) {
	f.t.Helper()
	f.until("the players follow the room", func() bool {
		for _, p := range f.players {
			p.say()
		}
		return f.restores >= moves*len(f.players)
	})
	f.expectAlive(f.players...)
	if f.restores != moves*len(f.players) || f.wentBack > 0 {
		f.t.Errorf("%d players heard of %d restores, of which %d went back", len(f.players), f.restores, f.wentBack)
	}
}

func withWebTransport(t *testing.T, cfg host.Config) host.Config {
	l, err := webtransport.Listen(t.Context(), "localhost:0", webtransport.Config{})
	if err != nil {
		t.Fatal(err)
	}
	cfg.Transports = []transport.Transport{l}
	return cfg
}

func verify(recording io.Reader) error {
	file, err := replay.NewReader(recording)
	if err != nil {
		return err
	}
	playback, err := tickwire.NewPlayback(file)
	if err != nil {
		return err
	}
	room, err := trial.NewRoom(playback.Config())
	if err != nil {
		return err
	}
	return playback.Verify(room)
}

func TestANewBuildTakesOverWhilePeoplePlay(t *testing.T) {
	for _, samePort := range []bool{false, true} {
		t.Run(fmt.Sprint("same port ", samePort), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			var recording bytes.Buffer
			old := newRig(t, onHeldPort(t), withWebTransport(t, host.Config{Store: save.Folder(dir), Open: func(string) (*tickwire.Room, error) {
				return trial.NewRoom(tickwire.RoomConfig{Saving: true, Record: &recording})
			}}))
			f := follow(old, "lobby", token.UDP, token.WebSocket, token.WebTransport)
			early, _ := old.Grant(token.Claims{Player: "late", Room: "lobby"})
			addr := "localhost:0"
			if samePort {
				addr = old.Addr()
			}
			next := newRig(t, listenOn(addr), withWebTransport(t, host.Config{Store: save.Folder(dir), Open: openBuild[armedPlayer], Replaces: old.Addr()}))
			f.expectMoves(1)
			if err := old.result(); err != nil || len(next.Rooms()) != 1 {
				t.Fatalf("the old server ended with %v, and the new has %q", err, next.Rooms())
			}
			if err := verify(&recording); err != nil {
				t.Errorf("the old server's recording: %v", err)
			}
			newcomer := grantsOf(next.Server, token.Claims{Player: "late", Room: "lobby"})
			if samePort {
				newcomer = host.SourceFunc(func(context.Context) (token.Grant, error) { return early, nil })
			}
			late := next.join(patient(), newcomer)
			next.until("the newcomer sees everyone", func() bool { return late.sees() == 4 })
		})
	}
}

func TestTheOldServerPlaysOnIfTheNewCannotTakeOver(t *testing.T) {
	t.Parallel()
	store := save.Folder(t.TempDir())
	old := newRig(t, onLocalhost, host.Config{Store: store, Open: openSaving})
	f := follow(old, "lobby", token.UDP)
	other := newRig(t, onLocalhost, host.Config{})
	for _, next := range []struct {
		want, addr string
		cfg        host.Config
		// failures is how many the old server has then seen. It takes no other handover before.
		failures int
	}{
		{"player.X", old.Addr(), host.Config{Store: store, Open: openBuild[struct{ Name string }]}, 1},
		{"the same Config.Store", "localhost:0", host.Config{Store: save.Memory(), Open: openSaving}, 1},
		{"not by the old server", other.Addr(), host.Config{Store: store, Open: openSaving}, 2},
	} {
		next.cfg.Replaces = old.Addr()
		if err := newRig(t, listenOn(next.addr), next.cfg).result(); !strings.Contains(fmt.Sprint(err), next.want) {
			t.Errorf("got %v, want it to say %q", err, next.want)
		}
		old.awaitLog("a handover failed", next.failures)
		f.expectMoves(0)
	}
	room, _ := trial.NewRoom(tickwire.RoomConfig{})
	if err := old.AddRoom("plain", room); err != nil {
		t.Fatal(err)
	}
	err := newRig(t, onLocalhost, host.Config{Store: store, Open: openSaving, Replaces: old.Addr()}).result()
	if !strings.Contains(fmt.Sprint(err), `room "plain" cannot be handed over`) {
		t.Errorf("got %v", err)
	}
	f.expectMoves(0)
}

func TestAStuckRoomDoesNotKeepTheOthersStopped(t *testing.T) {
	t.Parallel()
	cfg := host.Config{Store: save.Memory(), Open: openSaving, Timeout: time.Second}
	old := newRig(t, onLocalhost, cfg)
	room, _ := openSaving("")
	if err := old.AddRoom("stuck", room); err != nil {
		t.Fatal(err)
	}
	stuck, free := make(chan struct{}), make(chan struct{})
	defer close(free)
	go func() {
		_ = old.Do(t.Context(), "stuck", func(*tickwire.Room) {
			close(stuck)
			<-free
		})
	}()
	<-stuck
	cfg.Replaces = old.Addr()
	// The short timeout also bounds the opening of the link.
	testenv.Eventually(t, "a handover names the room", func() bool {
		err := newRig(t, onLocalhost, cfg).result()
		if err == nil {
			t.Fatal("the new server stopped with no error")
		}
		t.Log(err)
		return strings.Contains(err.Error(), `room "stuck" did not stop`)
	})
}

// racedStore has another server make the handover's key just after this one has.
type racedStore struct {
	save.Store
	raced atomic.Bool
}

func (s *racedStore) Write(ctx context.Context, name string, record []byte) error {
	if !s.raced.Swap(true) {
		record = []byte("the other server's key")
	}
	return s.Store.Write(ctx, name, record)
}

func TestTwoServersThatMakeTheKeyAtOnceBothTakeRooms(t *testing.T) {
	t.Parallel()
	store := save.Memory()
	old := newRig(t, onLocalhost, host.Config{Store: store, Open: openSaving})
	next := newRig(t, onLocalhost, host.Config{Store: &racedStore{Store: store}})
	follow(old, "lobby", token.UDP)
	room, _ := openSaving("")
	if err := next.TakeRoom(t.Context(), old.Addr(), "lobby", room); err != nil {
		t.Error(err)
	}
}

// It is not parallel, as a process that another test starts holds this one's sockets for a moment.
func TestAServerTakesOverTwiceFromOneAddress(t *testing.T) {
	store := save.Memory()
	from, to := onHeldPort(t), onHeldPort(t)
	for range 2 {
		old := newRig(t, from, host.Config{Store: store, Open: openSaving})
		next := newRig(t, to, host.Config{Store: store, Open: openSaving, Replaces: old.Addr()})
		next.awaitLog("took over", 1)
		if err := errors.Join(old.result(), next.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAPrivateRoomStaysPrivateAndOpen(t *testing.T) {
	t.Parallel()
	cfg := host.Config{Store: save.Memory(), Open: openSaving, EmptyRoomGrace: time.Millisecond}
	r := newRig(t, onLocalhost, cfg)
	room, _ := openSaving("")
	if err := r.AddPrivateRoom("match", room); err != nil {
		t.Fatal(err)
	}
	for _, restart := range []bool{false, true} {
		if cfg.Replaces = r.Addr(); restart {
			r.stop()
			_ = r.result() // Replaces then finds nobody
		}
		old := r
		r = newRig(t, onHeldPort(t), cfg)
		if err := old.result(); err != nil {
			t.Fatal(err)
		}
		_, err := r.dial(patient(), grantsOf(r.Server, token.Claims{Room: "match", Roles: token.Player | 1<<7}))
		if time.Sleep(200 * time.Millisecond); !strings.Contains(fmt.Sprint(err), "private") || len(r.Rooms()) != 1 {
			t.Errorf("restart %v: a stranger got %v, and the rooms are %q", restart, err, r.Rooms())
		}
	}
}

func TestOneRoomMovesAndTheOthersStay(t *testing.T) {
	t.Parallel()
	cfg := host.Config{Store: save.Memory(), Open: openSaving}
	a, b := newRig(t, onLocalhost, cfg), newRig(t, onLocalhost, cfg)
	f := follow(a, "moves", token.UDP)
	staying := &rig{Server: a.Server, t: t}
	stays := follow(staying, "stays", token.WebSocket)
	defer stays.players[0].Close()
	var recordings [3]bytes.Buffer
	for i, hop := range [][2]*rig{{a, b}, {b, a}, {a, b}} {
		room, _ := trial.NewRoom(tickwire.RoomConfig{Saving: true, Record: &recordings[i]})
		left := hop[0].RoomDone("moves")
		if err := hop[1].TakeRoom(t.Context(), hop[0].URL(), "moves", room); err != nil {
			t.Fatal(err)
		}
		f.expectMoves(i + 1)
		<-left
	}
	if err := verify(&recordings[1]); err != nil {
		t.Errorf("the recording from one move to the next: %v", err)
	}
	stays.expectMoves(0)
	if fmt.Sprint(a.Rooms(), b.Rooms()) != "[stays] [moves]" {
		t.Errorf("the servers have %q and %q", a.Rooms(), b.Rooms())
	}
	room, _ := openSaving("")
	if err := b.TakeRoom(t.Context(), a.Addr(), "none", room); !strings.Contains(fmt.Sprint(err), "no such room") || len(b.Rooms()) != 1 {
		t.Errorf("got %v, and the rooms %q", err, b.Rooms())
	}
}

// TestStoredServerProcess is the process that the tests below start and kill.
func TestStoredServerProcess(t *testing.T) {
	dir := os.Getenv("STORED_SERVER_DIR")
	if dir == "" {
		t.Skip("it runs only as a child")
	}
	var loads atomic.Int32
	open := func(name string) (*tickwire.Room, error) {
		room, err := openSaving(name)
		room.OnLoad(func() {
			if fmt.Sprint(loads.Add(1)) == os.Getenv("STORED_SERVER_DIES_AT_LOAD") {
				os.Exit(3)
			}
		})
		return room, err
	}
	addr := os.Getenv("STORED_SERVER_ADDR")
	s, err := host.Listen(t.Context(), addr, host.Config{Store: save.Folder(dir), Open: open, Replaces: addr, Timeout: testenv.Patience})
	if err != nil {
		t.Fatal(err)
	}
	go func() { // the parent closes its input to stop it, or by dying
		_, _ = os.Stdin.Read(make([]byte, 1))
		_ = s.Close()
	}()
	if err := s.Serve(t.Context()); err != nil {
		t.Fatal(err)
	}
}

type child struct {
	*exec.Cmd
	stop func() error
}

func startStoredServer(t *testing.T, dir, addr string, diesAtLoad int) child {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestStoredServerProcess$")
	cmd.Env = append(cmd.Environ(), "STORED_SERVER_DIR="+dir, "STORED_SERVER_ADDR="+addr, fmt.Sprint("STORED_SERVER_DIES_AT_LOAD=", diesAtLoad))
	input, err := cmd.StdinPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return child{cmd, input.Close}
}

func TestPlayersOutliveProcessesThatStopDieAndReplaceEachOther(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	addr := "127.0.0.1:" + testenv.FreePort(t)
	server := startStoredServer(t, dir, addr, 0)
	testenv.Eventually(t, "the server listens", func() bool {
		answer, err := http.Get("http://" + addr + "/healthz")
		return err == nil && answer.Body.Close() == nil
	})
	f := &followers{rig: &rig{t: t}}
	p := f.join(patient(), host.Dev{Addr: addr})
	defer p.Close()
	p.OnRestore(func(r tickwire.Restore) {
		if f.restores++; r.WentBack {
			f.wentBack++
		}
	})

	for load := 1; load <= 2; load++ { // on trial, and once the old one has stopped the room
		doomed := startStoredServer(t, dir, addr, load)
		if _ = doomed.Wait(); doomed.ProcessState.ExitCode() != 3 {
			t.Fatalf("the new process ended with %v", doomed.ProcessState)
		}
		f.chatter(100 * time.Millisecond)
		f.expectMoves(0)
	}

	next := startStoredServer(t, dir, addr, 0)
	f.expectMoves(1)
	if err := errors.Join(server.Wait(), next.stop(), next.Wait()); err != nil {
		t.Fatal(err)
	}
	server = startStoredServer(t, dir, addr, 0)
	f.expectMoves(2)

	_ = server.Process.Kill()
	_ = server.Wait()
	p.OnRestore(func(r tickwire.Restore) { // what was undone was the last that it sent and heard
		for _, u := range r.Undone {
			p.sent = min(p.sent, u.Value.(trial.Number).N)
		}
		p.echoed = p.sent
	})
	startStoredServer(t, dir, addr, 0)
	f.until("the player is back", func() bool { return f.restores == 3 || p.Err() != nil })
	if f.expectAlive(p); f.wentBack != 1 || p.sees() != 1 {
		t.Errorf("it went back %d times, and sees %d players", f.wentBack, p.sees())
	}
}

func TestAGrantOutlastsTheProcessThatMintedIt(t *testing.T) {
	t.Parallel()
	store := save.Folder(t.TempDir())
	keyOf := func(cfg host.Config) token.Key {
		s, err := host.NewServer(cfg)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		return s.Minter().Key
	}
	for _, keys := range []token.Keys{nil, {token.NewKey()}} {
		first := keyOf(host.Config{Store: store, Keys: keys})
		if first != keyOf(host.Config{Store: store, Keys: keys}) {
			t.Error("the next process has another key")
		}
		if first == keyOf(host.Config{Store: save.Memory(), Keys: keys}) {
			t.Error("another server has the same key")
		}
	}
}
