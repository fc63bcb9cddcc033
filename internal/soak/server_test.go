//go:build linux

package soak

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/token"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/webtransport"
)

const (
	// serverVariable turns the test's own program into the server.
	serverVariable = "TICKWIRE_SOAK_SERVER"
	anyPort        = "127.0.0.1:0"
	steadyRoom     = "steady"
)

// setup is what the server is told, and addresses what it answers.
type setup struct {
	Key     [32]byte
	Timeout time.Duration
}

type addresses struct {
	Game, QUIC, Relay string
	Endpoints         []token.Endpoint
}

// sample is the server's process at one moment.
type sample struct {
	Heap, Goroutines, Files     int
	Sessions, Rooms, RelayPeers int
	// Inputs and Missed are those of the steady players.
	Inputs, Missed, Dropped, Panics uint64
	CPU                             time.Duration
}

func TestMain(m *testing.M) {
	text := os.Getenv(serverVariable)
	if text == "" {
		os.Exit(m.Run())
	}
	if err := serve(text); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// serve runs a game server and a relay. It answers each line of its input with a sample,
// which needs no socket, and ends with that input.
func serve(text string) error {
	var cfg setup
	if err := json.Unmarshal([]byte(text), &cfg); err != nil {
		return err
	}
	ctx := context.Background()
	quic, err := webtransport.Listen(ctx, anyPort, webtransport.Config{})
	if err != nil {
		return err
	}
	server, err := host.Listen(ctx, anyPort, host.Config{
		Keys: token.Keys{cfg.Key}, Open: newRoom, Transports: []transport.Transport{quic}, Timeout: cfg.Timeout, Log: quiet,
	})
	if err != nil {
		return err
	}
	forwarder, err := relay.Listen(ctx, anyPort, relay.ServerConfig{Config: relay.Config{Log: quiet}})
	if err != nil {
		return err
	}
	ended := make(chan error, 3)
	go func() { ended <- errors.Join(errors.New("the server stopped"), server.Serve(ctx)) }()
	go func() { ended <- errors.Join(errors.New("the relay stopped"), forwarder.Serve(ctx)) }()
	go func() {
		out := json.NewEncoder(os.Stdout)
		at := addresses{server.Addr(), fmt.Sprint("127.0.0.1:", quic.Port()), forwarder.Addr(), server.Endpoints()}
		for i, e := range at.Endpoints {
			if e.Transport == token.WebTransport {
				at.Endpoints[i] = quic.Endpoint("127.0.0.1")
			}
		}
		err := out.Encode(at)
		for in := bufio.NewScanner(os.Stdin); err == nil && in.Scan(); {
			if profile := pprof.Lookup(in.Text()); profile != nil {
				save(profile)
			}
			err = out.Encode(measure(server, forwarder))
		}
		ended <- err
	}()
	return <-ended
}

// save keeps a profile to explain a failure.
func save(profile *pprof.Profile) {
	file, err := os.CreateTemp("", "soak-"+profile.Name()+"-*.pprof")
	if err == nil {
		err = errors.Join(profile.WriteTo(file, 0), file.Close())
		fmt.Fprintln(os.Stderr, "      see: go tool pprof -top", file.Name())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

func measure(server *host.Server, forwarder *relay.Server) (s sample) {
	_ = server.Do(context.Background(), steadyRoom, func(room *tickwire.Room) { // it may not be open yet
		for p := range room.Peers() {
			if stats := p.Stats(); strings.HasPrefix(p.Player(), steadyRoom) {
				s.Inputs, s.Missed = s.Inputs+stats.Inputs, s.Missed+stats.InputsMissed
			}
		}
	})
	stats, relayed := server.Stats(), forwarder.Stats()
	d := stats.Dropped
	s.Sessions, s.Rooms, s.RelayPeers, s.Panics = stats.Sessions, len(stats.Rooms), relayed.Peers, stats.RoomPanics
	s.Dropped = d.Malformed + d.Forged + d.Replayed + d.Stray + d.Expired + d.Spent + relayed.Malformed + relayed.Unproven
	// The second collection empties the pools.
	runtime.GC()
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	s.Heap, s.Goroutines, s.Files, s.CPU = int(memory.HeapAlloc), runtime.NumGoroutine(), len(files), cpuTime()
	return s
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// process is the server, from outside.
type process struct {
	addresses
	t       *testing.T
	ask     *os.File
	answers *json.Decoder
}

// startServer calls exited as soon as the process ends, since its ports are then anyone's.
func startServer(t *testing.T, cfg setup, exited func()) *process {
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		return r, w
	}
	stdin, ask := pipe()
	answers, stdout := pipe()
	text, _ := json.Marshal(cfg)
	cmd := exec.Command("/proc/self/exe")
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(os.Environ(), serverVariable+"="+string(text)), stdin, stdout, os.Stderr
	if err := errors.Join(cmd.Start(), stdin.Close(), stdout.Close()); err != nil {
		t.Fatal(err)
	}
	result := make(chan error)
	go func() {
		err := cmd.Wait()
		exited()
		result <- err
	}()
	t.Cleanup(func() {
		if err := errors.Join(ask.Close(), <-result, answers.Close()); err != nil {
			t.Errorf("the server: %v", err)
		}
	})
	p := &process{t: t, ask: ask, answers: json.NewDecoder(answers)}
	if err := p.answers.Decode(&p.addresses); err != nil {
		t.Fatalf("the server did not start: %v", err)
	}
	return p
}

// sample first saves the profile of that name, if there is one.
func (p *process) sample(profile string) (s sample) {
	_, err := fmt.Fprintln(p.ask, profile)
	if err = errors.Join(err, p.answers.Decode(&s)); err != nil {
		p.t.Fatalf("the server has gone: %v", err)
	}
	return s
}
