//go:build !js

package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/host/internal/trial"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/token"
)

// smallDisk fills after some writes, and has room again after that.
type smallDisk struct{ writes int }

var errDiskFull = errors.New("no space left on device")

func (d *smallDisk) Write(p []byte) (int, error) {
	if d.writes--; d.writes == -1 {
		return 0, errDiskFull
	}
	return len(p), nil
}

func TestAFullDiskFailsServe(t *testing.T) {
	for writes := range 3 {
		for _, closedEarly := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, host.NewServer, host.Config{})
				room, _ := r.newRoom(tickwire.RoomConfig{Record: &smallDisk{writes}})
				_ = r.AddRoom("final", room)
				time.Sleep(20 * time.Second)
				if closedEarly {
					r.CloseRoom("final", "")
					time.Sleep(time.Second)
				}
				r.stop()
				if err := r.result(); !errors.Is(err, errDiskFull) {
					t.Errorf("full after %d writes, closed early %v: Serve returned %v", writes, closedEarly, err)
				}
			})
		}
	}
}

// purchase starts slow work that respects its context.
func purchase(room *tickwire.Room, takes time.Duration, paid *atomic.Bool, done func()) {
	tickwire.Go(room, func(ctx context.Context) (bool, error) {
		select {
		case <-time.After(takes):
			paid.Store(true)
		case <-ctx.Done():
		}
		return true, ctx.Err()
	}, func(bool, error) { done() })
}

func TestEveryStopWaitsForSlowWork(t *testing.T) {
	for name, stop := range map[string]func(*rig, *player){
		"the context": func(r *rig, _ *player) { r.stop() },
		"Close":       func(r *rig, _ *player) { _ = r.Close() },
		"CloseRoom":   func(r *rig, _ *player) { r.CloseRoom("", "") },
		"emptiness":   func(_ *rig, p *player) { p.Close() },
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, host.NewServer, host.Config{})
			p := r.join(patient(), r.Local(token.Claims{}))
			var paid, delivered, savedWithItem atomic.Bool
			_ = r.Do(t.Context(), "", func(room *tickwire.Room) {
				purchase(room, 7*time.Second, &paid, func() { delivered.Store(true) })
				room.OnClose(func() {
					if delivered.Load() {
						purchase(room, 7*time.Second, &savedWithItem, func() {})
					}
				})
			})
			stop(r, p)
			time.Sleep(8 * time.Second)
			r.stop()
			if err := r.result(); err != nil || !paid.Load() || !savedWithItem.Load() {
				t.Errorf("%s: paid %v, saved with the item %v, and Serve returned %v", name, paid.Load(), savedWithItem.Load(), err)
			}
		})
	}
}

func TestTheWaitsOfADefaultServerAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, host.NewServer, host.Config{Keys: token.Keys{token.NewKey()}})
		r.join(patient(), r.Local(token.Claims{}))
		_ = r.Do(t.Context(), "", func(room *tickwire.Room) { purchase(room, time.Hour, new(atomic.Bool), func() {}) })
		start := time.Now()
		r.stop()
		err := r.result()
		if took := time.Since(start).Round(time.Second); took != 28*time.Second || err == nil || !strings.Contains(err.Error(), "cancelled") {
			t.Errorf("stopped after %v with %v", took, err)
		}
	})
}

const serverKind = "TICKWIRE_TEST_SERVER"

// TestAsAServerProcess is the child of TestSignals.
func TestAsAServerProcess(t *testing.T) {
	kind := os.Getenv(serverKind)
	if kind == "" {
		return
	}
	room, _ := trial.NewRoom(tickwire.RoomConfig{})
	room.OnClose(func() { fmt.Println("saved") })
	if kind == "minimal" {
		t.Log(host.ListenAndServe(context.Background(), "127.0.0.1:0", room))
		time.Sleep(testenv.Patience) // as a program with more to do
		return
	}
	purchase(room, time.Hour, new(atomic.Bool), func() {})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cfg := host.Config{}
	if kind == "patient" {
		cfg.DrainTime = time.Hour
	}
	server, err := host.Listen(ctx, "127.0.0.1:0", cfg)
	if err != nil || server.AddRoom("", room) != nil {
		t.Fatal(err)
	}
	_ = server.Serve(ctx)
}

func TestSignals(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals")
	}
	start := func(kind string) (*testenv.Process, *tickwire.Client) {
		cmd := exec.Command(os.Args[0], "-test.run=^TestAsAServerProcess$")
		cmd.Env = append(cmd.Environ(), serverKind+"="+kind)
		server := testenv.StartCommand(t, cmd)
		client, err := patient().Dial(t.Context(), trial.Game, host.DevServer(server.Addr()))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		return server, client
	}

	server, _ := start("default")
	if status := server.Stop(os.Interrupt); status != 0 || strings.Contains(server.Stderr.String(), "draining") {
		t.Errorf("Ctrl-C in development gave status %d, or a drain", status)
	}
	server.Match("saved")

	server, _ = start("patient")
	_ = server.Cmd.Process.Signal(syscall.SIGTERM)
	server.Match("draining")
	if status := server.Stop(syscall.SIGTERM); status != 0 {
		t.Errorf("a second signal gave status %d", status)
	}
	server.Match("saved")

	server, client := start("minimal")
	_ = server.Cmd.Process.Signal(syscall.SIGTERM)
	server.Match("draining.*at_most=8s")
	client.Close()
	if status := server.Wait(); status != -1 {
		t.Errorf("SIGTERM did not end the process: status %d", status)
	}
	server.Match("saved")
}

func TestTouchingAServedRoomPanicsWithTheFix(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, host.NewServer, host.Config{})
		var (
			room  *tickwire.Room
			bot   *tickwire.Peer
			timer *tickwire.Timer
		)
		r.join(patient(), r.Local(token.Claims{}))
		_ = r.Do(t.Context(), "", func(inside *tickwire.Room) {
			room, bot = inside, inside.AddBot("bot")
			timer = room.After(time.Hour, func() {})
		})
		touches := map[string]func(){
			"Spawn": func() { trial.Players.Spawn(room, trial.Player{}) }, "Get": func() { trial.Players.Get(room, 1) },
			"Of": func() { trial.Players.Of(bot) }, "SendTo": func() { _ = trial.Echo.SendTo(bot, trial.Number{}) },
			"Go": func() { purchase(room, 0, new(atomic.Bool), func() {}) }, "Timer.Stop": timer.Stop,
		}
		neverChange := []string{"Name", "TickRate", "ID", "Room", "Player", "Roles", "Data", "Bot"}
		for _, receiver := range []any{room, bot} {
			for method, call := range reflect.ValueOf(receiver).Methods() {
				if slices.Contains(neverChange, method.Name) {
					continue
				}
				var zeros []reflect.Value
				for in := range call.Type().Ins() {
					zeros = append(zeros, reflect.Zero(in))
				}
				if call.Type().IsVariadic() {
					zeros = zeros[:len(zeros)-1]
				}
				touches[fmt.Sprintf("%T.%s", receiver, method.Name)] = func() {
					for _, result := range call.Call(zeros) {
						if result.Kind() == reflect.Func && result.Type().CanSeq() { // an iterator reads as it is ranged over
							for range result.Seq() {
							}
						}
					}
				}
			}
		}
		synctest.Wait()
		for name, touch := range touches {
			func() {
				defer func() {
					if cause := fmt.Sprint(recover()); !strings.Contains(cause, "wrap the call in Do") {
						t.Errorf("%s gave %s; it should start with a Check of the room's fence", name, cause)
					}
				}()
				touch()
			}()
		}
		r.expectAlive(r.players...)
		_ = r.Close()
		room.Stats() // it is its maker's again
	})
}
