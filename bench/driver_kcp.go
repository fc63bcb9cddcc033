package main

import "github.com/xtaci/kcp-go/v5"

// fastMode is KCP's quickest documented setting: no delay, a 10 ms timer, a resend after
// two later acks, and no congestion window.
func fastMode(session *kcp.UDPSession) {
	session.SetNoDelay(1, 10, 2, 1)
	session.SetWindowSize(128, 128)
}

// serveKCP echoes reliably, as KCP without error correction has no other way.
func serveKCP(m mode) (int, error) {
	cipher, err := kcp.NewAESGCMCrypt(secret[:16])
	if err != nil {
		return 0, err
	}
	conn, port, err := listenUDP()
	if err != nil {
		return 0, err
	}
	listener, err := kcp.ServeConn(cipher, 0, 0, conn)
	if err != nil {
		return 0, err
	}
	go func() {
		for {
			session, err := listener.AcceptKCP()
			if err != nil {
				return
			}
			if fastMode(session); m == feedMode {
				go feed(session)
			} else {
				go drain(session, func(message []byte) { _, _ = session.Write(message) })
			}
		}
	}()
	return port, nil
}

func dialKCP(m mode, addr string, receive func([]byte)) (client, error) {
	cipher, err := kcp.NewAESGCMCrypt(secret[:16])
	if err != nil {
		return client{}, err
	}
	session, err := kcp.DialWithOptions(addr, cipher, 0, 0)
	if err != nil {
		return client{}, err
	}
	if fastMode(session); m == feedMode {
		// There is no handshake, so a server learns of a client from its first message.
		_, err = session.Write([]byte{0})
	}
	return connClient(session, receive), err
}
