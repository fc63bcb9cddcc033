package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Each end of a workload on real sockets is a process of its own, so that its time and
// memory are its alone. peers/enet.c speaks the same lines as the drivers here.
//
//	serve MODE prints its port. For each line "time" or "memory" that it then reads, it
//	prints its processor time in ns, or the bytes that it holds.
//
//	play MODE PORT CLIENTS WARM_UP_MS WINDOW_MS prints "ready" after the warm-up. After
//	the window it prints how many messages were wrong, then the delay in µs of each that
//	came in the window. Its clients stay connected, and send no more.
//
// Both end with their standard input.
const driveCommand = "drive"

type mode string

const (
	// In echoMode each client sends a message a frame, and the server sends it back.
	echoMode mode = "echo"
	// In feedMode the server sends each client a reliable, ordered message a frame.
	feedMode mode = "feed"
	// In playMode each client steers a player in a room of roomSize. It counts as a message
	// each time that it finds the room full and its players moved.
	playMode mode = "play"
)

const (
	frame    = time.Second / 60
	echoSize = 100
	feedSize = 50
	// Clients send in this many groups, spread over the frame.
	phases   = 16
	loopback = "127.0.0.1"
)

// secret keys the encryption. It protects nothing, as no packet leaves the machine.
var secret = sha256.Sum256([]byte("bench"))

// library is one contender's two ends.
type library struct {
	name  string
	serve func(mode) (port int, err error)
	dial  func(m mode, addr string, receive func([]byte)) (client, error)
}

type client struct {
	send func([]byte) error
	// poll is for a library that the game's loop drives.
	poll func()
}

var libraries = []library{
	{ours, serveTickwire, dialTickwire},
	{"bare socket", serveBare, dialBare},
	{batchedSocket, serveBatched, dialBare},
	{"quic-go", serveQUIC, dialQUIC},
	{"kcp-go", serveKCP, dialKCP},
}

// stamp fills a message with its number, the time, and bytes that follow from the number.
func stamp(message []byte, number uint32) []byte {
	binary.LittleEndian.PutUint32(message, number)
	binary.LittleEndian.PutUint64(message[4:], uint64(sharedTime()))
	for i := 12; i < len(message); i++ {
		message[i] = byte(number) + byte(i)
	}
	return message
}

// feed sends a message a frame, until that fails.
func feed(to io.Writer) {
	message, frames := make([]byte, feedSize), time.NewTicker(frame)
	defer frames.Stop()
	for number := uint32(0); ; number++ {
		if _, err := to.Write(stamp(message, number)); err != nil {
			return
		}
		<-frames.C
	}
}

// drain passes on each message from a reader that keeps their boundaries.
func drain(from io.Reader, receive func([]byte)) {
	buffer := make([]byte, 2*echoSize)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		receive(buffer[:n])
	}
}

// tally checks and times what all the clients of a process receive.
type tally struct {
	mu     sync.Mutex
	wrong  int
	delays []int64
}

func (t *tally) receiver(m mode) func([]byte) {
	want, next := make([]byte, echoSize), uint32(0)
	if m == feedMode {
		want = want[:feedSize]
	}
	return func(got []byte) {
		now := sharedTime()
		t.mu.Lock()
		defer t.mu.Unlock()
		if len(got) != len(want) {
			t.wrong++
			return
		}
		number := binary.LittleEndian.Uint32(got)
		if !bytes.Equal(got[12:], stamp(want, number)[12:]) || m == feedMode && number != next {
			t.wrong++
		}
		next = number + 1
		t.delays = append(t.delays, (now - time.Duration(binary.LittleEndian.Uint64(got[4:]))).Microseconds())
	}
}

func (t *tally) take() (wrong int, delays []int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delays, t.delays = t.delays, nil
	return t.wrong, delays
}

func runDriver(args []string) error {
	i := slices.IndexFunc(libraries, func(l library) bool { return len(args) >= 3 && l.name == args[0] })
	if i < 0 {
		return fmt.Errorf("%s is for bench's own use", driveCommand)
	}
	l := libraries[i]
	if mode(args[2]) == playMode {
		l = library{ours, serveGame, dialGame}
	}
	if args[1] == "serve" {
		return l.runServer(mode(args[2]))
	}
	var port, clients int
	var warmUp, window time.Duration
	if _, err := fmt.Sscan(strings.Join(args[3:], " "), &port, &clients, &warmUp, &window); err != nil {
		return err
	}
	return l.runClients(mode(args[2]), port, clients, warmUp*time.Millisecond, window*time.Millisecond)
}

func (l library) runServer(m mode) error {
	port, err := l.serve(m)
	if err != nil {
		return err
	}
	fmt.Println(port)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if lines.Text() == "time" {
			fmt.Println(int64(processTime()))
		} else {
			fmt.Println(heldBytes())
		}
	}
	return nil
}

func (l library) runClients(m mode, port, count int, warmUp, window time.Duration) error {
	var t tally
	var dismissed atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		dismissed.Store(true)
	}()
	clients, failures := make([]client, count), make(chan error, count)
	// A handshake on a slow link takes a while, and those that are done go unread meanwhile.
	dialling := make(chan struct{}, 32)
	for n := range clients {
		go func() {
			dialling <- struct{}{}
			var err error
			clients[n], err = l.dial(m, fmt.Sprint(loopback, ":", port), t.receiver(m))
			<-dialling
			failures <- err
		}()
	}
	for range clients {
		if err := <-failures; err != nil {
			return err
		}
	}
	const slot = frame / phases
	first, last := int(warmUp/slot), int((warmUp+window)/slot)
	message, start := make([]byte, echoSize), time.Now()
	for i := 0; !dismissed.Load(); i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * slot)))
		switch i {
		case first:
			t.take()
			fmt.Println("ready")
		case last:
			wrong, delays := t.take()
			fmt.Println(wrong, strings.Trim(fmt.Sprint(delays), "[]"))
		}
		for n, c := range clients {
			due := n%phases == i%phases
			if m == echoMode && due && i < last {
				if err := c.send(stamp(message, uint32(i/phases))); err != nil {
					return err
				}
			}
			if c.poll != nil && (due || m == feedMode) {
				c.poll()
			}
		}
	}
	return nil
}
