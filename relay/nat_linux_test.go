package relay_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/rollback"
)

const natRelay = "198.18.0.100:7778"

// Two homes, each behind a Linux router, play a rollback match. The whole network
// lives in namespaces that the test makes, with no route to anything else.
//
//	home1 ── router1 ── internet (the relay) ── router2 ── home2
func TestRealNAT(t *testing.T) {
	t.Parallel()
	const keepsPorts, randomPorts = "masquerade", "masquerade fully-random"
	t.Run("direct, then cut", func(t *testing.T) {
		lab := newLab(t, keepsPorts, keepsPorts)
		players := lab.play()
		players.await("direct")
		lab.run("router1", "nft", "add rule ip home forward ip daddr 198.18.0.2 drop; add rule ip home forward ip saddr 198.18.0.2 drop")
		players.await("relayed")
		lab.run("router1", "nft", "flush chain ip home forward")
		players.await("direct")
		players.finish()
	})
	t.Run("symmetric", func(t *testing.T) {
		players := newLab(t, randomPorts, randomPorts).play()
		players.await("relayed")
		players.await("relayed")
		players.finish()
		for _, p := range players {
			if log := p.Stdout.String(); strings.Contains(log, "direct") {
				t.Errorf("a path through two symmetric NATs:\n%s", log)
			}
		}
	})
}

type lab struct {
	t      *testing.T
	prefix string
}

func newLab(t *testing.T, nats ...string) *lab {
	ip := testenv.Program(t, "ip")
	testenv.Program(t, "nft")
	l := &lab{t, fmt.Sprintf("tickwire-%d-", os.Getpid())}
	for _, name := range []string{"internet", "router1", "router2", "home1", "home2"} {
		if output, err := exec.Command(ip, "netns", "add", l.prefix+name).CombinedOutput(); err != nil {
			testenv.Missing(t, fmt.Sprintf("the right to make network namespaces (%s)", strings.TrimSpace(string(output))))
		}
		t.Cleanup(func() { _ = exec.Command(ip, "netns", "delete", l.prefix+name).Run() })
	}
	l.ip("internet", "link add net type bridge", "addr add 198.18.0.100/24 dev net", "link set net up")
	for i, nat := range nats {
		n := fmt.Sprint(i + 1)
		router, home := "router"+n, "home"+n
		l.ip("internet", "link add port"+n+" type veth peer name wan netns "+l.prefix+router, "link set port"+n+" master net up")
		l.ip(router, "addr add 198.18.0."+n+"/24 dev wan", "link set wan up",
			"link add lan type veth peer name eth netns "+l.prefix+home, "addr add 10.0."+n+".1/24 dev lan", "link set lan up")
		l.ip(home, "addr add 10.0."+n+".2/24 dev eth", "link set eth up", "route add default via 10.0."+n+".1")
		l.run(router, "sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
		// As on any home router, what nobody inside asked for is dropped.
		l.run(router, "nft", `add table ip home
			add chain ip home input { type filter hook input priority 0; policy drop; }
			add chain ip home forward { type filter hook forward priority 0; }
			add chain ip home out { type nat hook postrouting priority 100; }
			add rule ip home out oifname wan `+nat)
	}
	return l
}

func (l *lab) command(namespace string, args ...string) *exec.Cmd {
	return exec.Command("ip", append([]string{"netns", "exec", l.prefix + namespace}, args...)...)
}

func (l *lab) run(namespace string, args ...string) {
	l.t.Helper()
	if output, err := l.command(namespace, args...).CombinedOutput(); err != nil {
		l.t.Fatalf("%v in %s: %v\n%s", args, namespace, err, output)
	}
}

func (l *lab) ip(namespace string, lines ...string) {
	l.t.Helper()
	for _, line := range lines {
		l.run(namespace, append([]string{"ip"}, strings.Fields(line)...)...)
	}
}

type player struct {
	*testenv.Process
	t     *testing.T
	input io.Closer
}

func (l *lab) start(namespace, role string, args ...string) player {
	cmd := l.command(namespace, append([]string{os.Args[0]}, args...)...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	input, err := cmd.StdinPipe()
	if err != nil {
		l.t.Fatal(err)
	}
	return player{testenv.StartCommand(l.t, cmd), l.t, input}
}

type players [2]player

func (l *lab) play() players {
	l.start("internet", "nat relay").Match("listening")
	code := invite.NewCode().String()
	return players{l.start("home1", "nat player", code, "create"), l.start("home2", "nat player", code, "join")}
}

// await returns when both have confirmed two seconds more of play on a path.
func (ps players) await(path string) {
	want := strings.Repeat("on "+path+"\n", 2)
	from := [2]int{len(ps[0].Stdout.String()), len(ps[1].Stdout.String())}
	for i, p := range ps {
		testenv.Eventually(p.t, "play on a path that is "+path, func() bool { return strings.Contains(p.Stdout.String()[from[i]:], want) })
	}
}

func (ps players) finish() {
	for _, p := range ps {
		p.input.Close()
	}
	for _, p := range ps {
		if p.Wait() != 0 {
			p.t.Fatal("a player failed")
		}
		p.t.Log(p.Match("sent .*"))
	}
	if a, b := ps[0].Match("state .*"), ps[1].Match("state .*"); a != b {
		ps[0].t.Fatalf("%s\n%s", a, b)
	}
}

// In this game each player counts aloud, and the state checks that no number is
// missed or repeated. Zero ends a player's count.
type (
	counts struct {
		Last   [2]uint16
		Ended  [2]bool
		Faults int32
		Over   uint64 // the last frame on which anyone spoke
	}
	calls struct {
		Numbers []uint16 `wire:"max=8"`
	}
)

var counting = rollback.Game[counts, calls]{Name: "counting", Step: func(s *counts, f *rollback.Frame[calls]) {
	for player, in := range f.Inputs {
		for _, n := range in.Numbers {
			if s.Over = f.Number; n == 0 {
				s.Ended[player] = true
			} else if s.Last[player]++; n != s.Last[player] {
				s.Faults++
			}
		}
	}
}}

func init() {
	roles["nat relay"] = func() error {
		server, err := relay.Listen(context.Background(), natRelay, relay.ServerConfig{})
		if err != nil {
			return err
		}
		return server.Serve(context.Background())
	}
	roles["nat player"] = func() error {
		session, err := rollback.New(counting, rollback.Config{InputTimeout: testenv.Patience})
		if err != nil {
			return err
		}
		code, err := invite.ParseCode(os.Args[1])
		if err != nil {
			return err
		}
		match, err := peer.Accept(session, invite.Invitation{Code: code, Relay: natRelay, Founder: os.Args[2] == "create"},
			peer.Config{Timeout: testenv.Patience, ConnectTimeout: testenv.Patience})
		if err != nil {
			return err
		}
		defer match.Close()
		return count(session, match)
	}
}

// count calls a number each frame until its standard input ends.
func count(session *rollback.Session[counts, calls], match *peer.Match) error {
	stop := make(chan struct{})
	go func() { bufio.NewScanner(os.Stdin).Scan(); close(stop) }()
	var called uint16
	var lastCall, lastReport uint64
	left := false
	session.OnLeave(func(_ int, frame uint64, _ error) { left = left || frame <= session.State().Over })
	for range time.Tick(time.Second / 60) {
		var in calls
		select {
		case <-stop:
			in.Numbers, stop = []uint16{0}, nil
		default:
			if stop != nil && session.Frame() > lastCall {
				called, lastCall = called+1, session.Frame()
				in.Numbers = []uint16{called}
			}
		}
		if err := session.Update(in); err != nil {
			return err
		}
		if peers := match.Stats().Peers; len(peers) == 1 && session.Confirmed() >= lastReport+60 {
			lastReport = session.Confirmed()
			fmt.Println("on", peers[0].Path)
		}
		if s := session.State(); s.Ended == [2]bool{true, true} && session.Agreed() > s.Over {
			break
		}
	}
	s, stats, paths := session.State(), session.Stats(), match.Stats()
	fmt.Printf("state %+v\n", *s)
	fmt.Printf("sent %d numbers, of which %d were played; stalled %d of %d frames; %d path changes; %d game bytes by relay\n",
		called, s.Last[session.Player(0)], stats.Stalled, stats.Frame, paths.PathChanges, paths.RelayedBytes)
	if s.Last[session.Player(0)] != called || s.Faults != 0 || stats.Desyncs != 0 || stats.Dropped != 0 || left {
		return errors.New("the match lost something")
	}
	return session.Close()
}
