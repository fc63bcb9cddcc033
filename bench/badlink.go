package main

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/tickwire/tickwire/netsim"
	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/shaped"
	"github.com/tickwire/tickwire/transport/udp"
)

// badLink stands before a server and gives each client a simulated network. It counts
// packets both ways as they are sent, before any is lost.
type badLink struct {
	transport.Transport // the socket that faces the clients
	bytes, packets      atomic.Int64
}

// open returns the port for clients. The link closes with the context.
func (l *badLink) open(ctx context.Context, serverPort int, spec netsim.Spec, seed uint64) (int, error) {
	socket, err := udp.Listen(loopback + ":0")
	if err != nil {
		return 0, err
	}
	l.Transport = socket
	network := &shaped.Network{Seed: seed}
	network.Set(spec)
	front := network.Wrap(l)
	context.AfterFunc(ctx, func() { _ = front.Close() })
	go l.forward(ctx, front, fmt.Sprint(loopback, ":", serverPort))
	return int(socket.LocalAddr().Port()), nil
}

// forward treats errors as loss, which the clients' checks then find.
func (l *badLink) forward(ctx context.Context, front transport.Transport, server string) {
	backs := map[transport.Addr]net.Conn{}
	_ = transport.Pump(front, 64, func(batch []transport.Datagram) {
		for _, d := range batch {
			if backs[d.Addr] == nil {
				back, err := net.Dial("udp", server)
				if err != nil {
					continue
				}
				backs[d.Addr] = back
				context.AfterFunc(ctx, func() { _ = back.Close() })
				go l.answer(back, front, d.Addr)
			}
			_, _ = backs[d.Addr].Write(d.Data)
		}
	}, func(error) {})
}

func (l *badLink) answer(back net.Conn, front transport.Transport, to transport.Addr) {
	buffer := make([]byte, transport.MaxDatagram)
	for {
		n, err := back.Read(buffer)
		if err != nil {
			return
		}
		batch := []transport.Datagram{{Addr: to, Data: buffer[:n]}}
		l.count(batch)
		_, _ = front.Write(batch)
	}
}

// Read is called by the simulated network, for what the clients send.
func (l *badLink) Read(batch []transport.Datagram) (int, error) {
	n, err := l.Transport.Read(batch)
	l.count(batch[:n])
	return n, err
}

func (l *badLink) count(batch []transport.Datagram) {
	for _, d := range batch {
		l.bytes.Add(int64(len(d.Data)))
		l.packets.Add(1)
	}
}

// take returns the counts since it was last called.
func (l *badLink) take() (bytes, packets float64) {
	return float64(l.bytes.Swap(0)), float64(l.packets.Swap(0))
}
