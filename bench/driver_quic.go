package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"io"
	"math/big"
	"net"
	"time"

	"github.com/quic-go/quic-go"
)

// Echoes are datagrams, and the feed is one stream.
var quicConfig = &quic.Config{EnableDatagrams: true, HandshakeIdleTimeout: time.Minute}

// quicTLS suits both ends, which make the same certificate from the same key.
func quicTLS() (*tls.Config, error) {
	key := ed25519.NewKeyFromSeed(secret[:])
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Unix(1<<33, 0), IPAddresses: []net.IP{net.ParseIP(loopback)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		RootCAs:      roots, NextProtos: []string{"bench"},
	}, nil
}

func serveQUIC(m mode) (int, error) {
	config, err := quicTLS()
	if err != nil {
		return 0, err
	}
	socket, port, err := listenUDP()
	if err != nil {
		return 0, err
	}
	listener, err := quic.Listen(socket, config, quicConfig)
	if err != nil {
		return 0, err
	}
	go func() {
		for {
			conn, err := listener.Accept(context.Background())
			if err != nil {
				return
			}
			if m == echoMode {
				go drainDatagrams(conn, func(message []byte) { _ = conn.SendDatagram(message) })
			} else if stream, err := conn.OpenUniStream(); err == nil {
				go feed(stream)
			}
		}
	}()
	return port, nil
}

func dialQUIC(m mode, addr string, receive func([]byte)) (client, error) {
	config, err := quicTLS()
	if err != nil {
		return client{}, err
	}
	conn, err := quic.DialAddr(context.Background(), addr, config, quicConfig)
	if err != nil {
		return client{}, err
	}
	if m == echoMode {
		go drainDatagrams(conn, receive)
	} else {
		go drainStream(conn, receive)
	}
	return client{send: conn.SendDatagram}, nil
}

func drainDatagrams(conn *quic.Conn, receive func([]byte)) {
	for {
		message, err := conn.ReceiveDatagram(context.Background())
		if err != nil {
			return
		}
		receive(message)
	}
}

func drainStream(conn *quic.Conn, receive func([]byte)) {
	stream, err := conn.AcceptUniStream(context.Background())
	for message := make([]byte, feedSize); err == nil; {
		if _, err = io.ReadFull(stream, message); err == nil {
			receive(message)
		}
	}
}
