package main

import (
	"net"

	"github.com/tickwire/tickwire/transport"
	"github.com/tickwire/tickwire/transport/udp"
)

const batchedSocket = "bare socket, batched"

// socketBuffer is what Tickwire asks for, so every server gets it.
const socketBuffer = 4 << 20

func listenUDP() (conn *net.UDPConn, port int, err error) {
	conn, err = net.ListenUDP("udp", &net.UDPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return nil, 0, err
	}
	_, _ = conn.SetReadBuffer(socketBuffer), conn.SetWriteBuffer(socketBuffer)
	return conn, conn.LocalAddr().(*net.UDPAddr).Port, nil
}

// serveBare is the least that a Go server can do: no sessions, acks or encryption.
func serveBare(mode) (int, error) {
	conn, port, err := listenUDP()
	if err != nil {
		return 0, err
	}
	go func() {
		buffer := make([]byte, transport.MaxDatagram)
		for {
			if n, from, err := conn.ReadFromUDPAddrPort(buffer); err == nil {
				_, _ = conn.WriteToUDPAddrPort(buffer[:n], from)
			}
		}
	}()
	return port, nil
}

func serveBatched(mode) (int, error) {
	conn, port, err := listenUDP()
	if err != nil {
		return 0, err
	}
	socket := udp.Wrap(conn)
	go func() {
		_ = transport.Pump(socket, 64, func(batch []transport.Datagram) { _, _ = socket.Write(batch) }, func(error) {})
	}()
	return port, nil
}

func dialBare(_ mode, addr string, receive func([]byte)) (client, error) {
	conn, err := net.Dial("udp", addr)
	if err != nil {
		return client{}, err
	}
	return connClient(conn, receive), nil
}

func connClient(conn net.Conn, receive func([]byte)) client {
	go drain(conn, receive)
	return client{send: func(message []byte) error {
		_, err := conn.Write(message)
		return err
	}}
}
