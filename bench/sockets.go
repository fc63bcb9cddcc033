package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tickwire/tickwire/netsim"
)

// trial is one round of one contender on real sockets.
type trial struct {
	mode           mode
	clients        int
	warmUp, window time.Duration
	// net, if set, stands between the two ends.
	net  netsim.Spec
	seed uint64
	// least is the share of the window's messages that must arrive within it.
	least float64
}

// outcome is for one message, except for the delays, in µs, and the bytes held for a client.
type outcome struct {
	micros, bytes, packets float64
	delays                 []float64
	held                   float64
	// share is how many messages came, of those that were due.
	share float64
}

// headerBytes is what IPv4 and UDP add to a packet.
const headerBytes = 28

var errLate = errors.New("too few came in time; is the machine busy?")

func (t trial) run(ctx context.Context, c contender) (o outcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, t.warmUp+t.window+2*time.Minute)
	defer cancel()
	server := c.start(ctx, "serve", string(t.mode))
	defer server.stop()
	port, empty := int(server.numbers()[0]), server.ask("memory")
	if server.err != nil {
		return o, server.err
	}
	link := new(badLink)
	if !t.net.IsZero() {
		if port, err = link.open(ctx, port, t.net, t.seed); err != nil {
			return o, err
		}
	}
	clients := c.start(ctx, "play", string(t.mode), fmt.Sprint(port), fmt.Sprint(t.clients),
		fmt.Sprint(t.warmUp.Milliseconds()), fmt.Sprint(t.window.Milliseconds()))
	defer clients.stop()
	clients.line()
	link.take()
	began, opened := server.ask("time"), time.Now()
	result := clients.numbers()
	// Clients that fall behind stretch the window, and a server that ticks pays for that.
	window := max(t.window, time.Since(opened))
	bytes, packets := link.take()
	spent := server.ask("time") - began
	o.held = (server.ask("memory") - empty) / float64(t.clients)
	if err := errors.Join(server.err, clients.err); err != nil {
		return o, err
	}
	wrong, received, sent := result[0], float64(len(result)-1), float64(t.clients)*float64(window)/float64(frame)
	if wrong > 0 {
		return o, fmt.Errorf("%.0f messages were damaged or out of order", wrong)
	}
	if received == 0 || received < t.least*sent {
		return o, fmt.Errorf("%.0f of %.0f messages arrived: %w", received, sent, errLate)
	}
	o.micros, o.bytes, o.packets, o.delays = spent/1000/received, bytes/received, packets/received, result[1:]
	o.share = received / sent
	return o, nil
}

func echoCPU(ctx context.Context, s settings) ([]*figure, error) {
	cpu := &figure{Name: "256 clients, 100 bytes each way at 60 Hz: server CPU a message echoed, µs"}
	memory := &figure{Name: "server memory for a connection that has gone idle, KiB"}
	all, err := contenders(ctx, s, []string{ours, "bare socket", batchedSocket, "quic-go", "kcp-go", enet}, cpu)
	if err != nil {
		return nil, err
	}
	t := trial{mode: echoMode, clients: 256 / s.shrink, warmUp: s.window / 3, window: s.window * 2 / 3, least: 0.95}
	for range s.turns {
		for _, c := range all {
			o, err := t.run(ctx, c)
			if err != nil {
				if err := excuse(c.name, err, cpu); err != nil {
					return nil, err
				}
				continue
			}
			if cpu.add(c.name, o.micros); slices.Contains([]string{ours, "quic-go", "kcp-go"}, c.name) {
				memory.add(c.name, o.held/1024)
			}
		}
	}
	return []*figure{cpu, memory}, nil
}

// reliableDelay runs the contenders at the same time, so that a pause of the machine
// falls on them all.
func reliableDelay(ctx context.Context, s settings) ([]*figure, error) {
	p99 := &figure{Name: "60 ordered 50-byte messages a second on the reference link: p99 delay, ms"}
	median := &figure{Name: "median delay, ms"}
	payload := &figure{Name: "UDP payload a message, both ways, bytes"}
	whole := &figure{Name: "the same with IPv4 and UDP headers"}
	figures := []*figure{p99, median, payload, whole}
	all, err := contenders(ctx, s, []string{ours, "quic-go", "kcp-go", enet}, figures...)
	if err != nil {
		return nil, err
	}
	t := trial{mode: feedMode, clients: 16, warmUp: s.window, window: 3 * s.window, net: netsim.MustParse(netsim.Reference), least: 0.8}
	for round := range s.turns {
		t.seed = uint64(round + 1)
		outcomes, failures := make([]outcome, len(all)), make([]error, len(all))
		var running sync.WaitGroup
		for i, c := range all {
			running.Go(func() { outcomes[i], failures[i] = t.run(ctx, c) })
		}
		running.Wait()
		for i, o := range outcomes {
			name := all[i].name
			if failures[i] != nil {
				if err := excuse(name, failures[i], figures...); err != nil {
					return nil, err
				}
				continue
			}
			p99.add(name, quantile(o.delays, 0.99)/1000)
			median.add(name, quantile(o.delays, 0.5)/1000)
			payload.add(name, o.bytes)
			whole.add(name, o.bytes+headerBytes*o.packets)
		}
	}
	return figures, nil
}
