//go:build unix

package relay_test

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/frame"
	"github.com/tickwire/tickwire/relay"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/udp"
)

const (
	benchRooms = 500
	benchRate  = 60
	// A duel's sealed packet.
	benchPacket = 15 + route.Overhead
)

// BenchmarkRooms offers 500 two-player rooms at 60 packets a second from each player,
// who each have a socket. An iteration is one second through each of: the relay, a
// bare forwarder on the same batched socket, a bare forwarder on the standard
// library, and no forwarder. Each forwarder is a process, and reports its own CPU time.
func BenchmarkRooms(b *testing.B) {
	load := newLoad(b)
	ways := []*way{load.through(b, "relay"), load.through(b, "bare"), load.through(b, "stdlib"), {name: "direct"}}
	for b.Loop() {
		for _, w := range ways {
			load.offer(b, w)
		}
	}
	perPacket := func(w *way) float64 { return float64(w.cpu) / float64(len(w.delays)) }
	percentile := func(w *way, p int) float64 {
		slices.Sort(w.delays)
		return float64(w.delays[len(w.delays)*p/100]) / float64(time.Microsecond)
	}
	for _, w := range ways[:3] {
		b.ReportMetric(perPacket(w), w.name+"-cpu-ns/packet")
		b.ReportMetric(percentile(w, 50)-percentile(ways[3], 50), w.name+"-added-p50-µs")
		b.ReportMetric(100*float64(len(w.delays))/float64(w.sent), w.name+"-delivered-%")
	}
	b.ReportMetric(percentile(ways[0], 99)-percentile(ways[3], 99), "relay-added-p99-µs")
	b.ReportMetric(float64(ways[0].sent)/ways[0].took.Seconds(), "offered-packets/s")
	b.ReportMetric(perPacket(ways[0])/perPacket(ways[1]), "relay/bare")
	b.ReportMetric(0, "ns/op")
}

// way is one forwarder, and what has been measured of it.
type way struct {
	name      string
	addr      netip.AddrPort
	cpuTime   func() time.Duration
	tags      []frame.Tag
	sent      int
	cpu, took time.Duration
	delays    []time.Duration
}

// load is the players. Players 2n and 2n+1 share a room.
type load struct {
	sockets []*net.UDPConn
	epoch   time.Time
	answers chan []byte
	mu      sync.Mutex
	delays  []time.Duration
}

func newLoad(b *testing.B) *load {
	l := &load{epoch: time.Now(), answers: make(chan []byte, 16)}
	for range 2 * benchRooms {
		socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { socket.Close() })
		l.sockets = append(l.sockets, socket)
		go l.read(socket)
	}
	return l
}

func (l *load) read(socket *net.UDPConn) {
	buffer := make([]byte, frame.MaxDatagram)
	for {
		n, err := socket.Read(buffer)
		if err != nil {
			return
		}
		if frame.FromRelay(buffer) && buffer[0] != frame.KindForwarded {
			l.answers <- slices.Clone(buffer[:n])
			continue
		}
		delay := time.Since(l.epoch) - time.Duration(binary.BigEndian.Uint64(buffer[n-8:]))
		l.mu.Lock()
		l.delays = append(l.delays, delay)
		l.mu.Unlock()
	}
}

func (l *load) through(b *testing.B, name string) *way {
	child := exec.Command(os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), roleVariable+"="+name), os.Stderr
	ask, _ := child.StdinPipe()
	output, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { ask.Close(); _ = child.Wait() })
	var addr string
	if _, err := fmt.Fscanln(output, &addr); err != nil {
		b.Fatal(err)
	}
	w := &way{name: name, addr: netip.MustParseAddrPort(addr), cpuTime: func() (spent time.Duration) {
		fmt.Fprintln(ask)
		if _, err := fmt.Fscanln(output, &spent); err != nil {
			b.Fatal(err)
		}
		return spent
	}}
	for i, socket := range l.sockets {
		tag := frame.Tag(l.sockets[i^1].LocalAddr().(*net.UDPAddr).Port)
		if name == "relay" {
			tag = l.join(b, socket, w.addr, i)
		}
		w.tags = append(w.tags, tag)
	}
	return w
}

func (l *load) join(b *testing.B, socket *net.UDPConn, to netip.AddrPort, player int) frame.Tag {
	ask := func(request []byte) []byte {
		_, _ = socket.WriteToUDPAddrPort(request, to)
		select {
		case answer := <-l.answers:
			return answer
		case <-time.After(time.Minute):
			return nil
		}
	}
	room := frame.Room{byte(player >> 9), byte(player >> 1)}
	challenge, _ := frame.ReadChallenge(ask(frame.Knock{Version: frame.Version, Room: room}.Append(nil)))
	join := frame.Join{Cookie: challenge.Cookie, Ticket: challenge.Ticket, Claim: frame.Claim{byte(player)}, Create: true}
	welcome, ok := frame.ReadWelcome(ask(join.Append(nil)))
	if !ok {
		b.Fatalf("player %d was not admitted", player)
	}
	return welcome.Tag
}

// offer sends one second of packets, spread evenly.
func (l *load) offer(b *testing.B, w *way) {
	if w.cpuTime != nil {
		w.cpu -= w.cpuTime()
		defer func() { w.cpu += w.cpuTime() }()
	}
	total, start := benchRate*len(l.sockets), time.Now()
	packet, datagram := make([]byte, benchPacket), make([]byte, 0, 64)
	for n := range total {
		time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / time.Duration(total))))
		player, to, tag := n%len(l.sockets), w.addr, frame.Tag(0)
		if w.cpuTime == nil {
			to = l.sockets[player^1].LocalAddr().(*net.UDPAddr).AddrPort()
		} else {
			tag = w.tags[player]
		}
		binary.BigEndian.PutUint64(packet[benchPacket-8:], uint64(time.Since(l.epoch)))
		if _, err := l.sockets[player].WriteToUDPAddrPort(frame.AppendForward(datagram, tag, uint8(player&1^1), packet), to); err != nil {
			b.Fatal(err)
		}
	}
	w.sent, w.took = w.sent+total, w.took+time.Since(start)
	for arrived := true; arrived && len(w.delays) < w.sent; {
		time.Sleep(300 * time.Millisecond)
		l.mu.Lock()
		arrived = len(l.delays) > 0
		w.delays, l.delays = append(w.delays, l.delays...), l.delays[:0]
		l.mu.Unlock()
	}
}

func init() {
	// A bare forwarder checks nothing, and looks nothing up: the tag is the port.
	partner := func(from netip.AddrPort, datagram []byte) netip.AddrPort {
		tag, _ := frame.ReadTag(datagram)
		return netip.AddrPortFrom(from.Addr(), uint16(tag))
	}
	roles["relay"] = forwarder(func(socket *net.UDPConn) {
		r, _ := relay.New(relay.Config{Limits: relay.Limits{PeersPerAddress: 2 * benchRooms, Idle: time.Hour}})
		_ = r.Forward(udp.Wrap(socket))
	})
	roles["bare"] = forwarder(func(socket *net.UDPConn) {
		conn := udp.Wrap(socket)
		_ = transport.Pump(conn, 64, func(batch []transport.Datagram) {
			for i, d := range batch {
				batch[i].Addr = transport.IPAddr(partner(d.Addr.AddrPort(), d.Data))
			}
			_, _ = conn.Write(batch)
		}, nil)
	})
	roles["stdlib"] = forwarder(func(socket *net.UDPConn) {
		buffer := make([]byte, transport.MaxDatagram)
		for n, from, err := socket.ReadFromUDPAddrPort(buffer); err == nil; n, from, err = socket.ReadFromUDPAddrPort(buffer) {
			_, _ = socket.WriteToUDPAddrPort(buffer[:n], partner(from, buffer[:n]))
		}
	})
}

// forwarder prints its address, and then its CPU time for each line that it reads.
func forwarder(serve func(*net.UDPConn)) func() error {
	return func() error {
		socket, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return err
		}
		_ = socket.SetReadBuffer(4 << 20)
		go serve(socket)
		fmt.Println(socket.LocalAddr())
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			var usage syscall.Rusage
			if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
				return err
			}
			fmt.Println(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return nil
	}
}
