package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreePort returns a port that is free on loopback for TCP and UDP, for a server that cannot
// listen on port 0 or that starts again at its address. It is below the ports that systems hand
// out, so no socket takes it by chance, and no other test gets it until this one ends. The
// server may use the next port too.
func FreePort(t testing.TB) string {
	t.Helper()
	var port int
	Eventually(t, "a port is free", func() bool {
		port = 12000 + 4*rand.IntN(5000)
		// Tests in any process hold a port by listening on the one after next.
		hold, err := net.Listen("tcp", loopback(port+2))
		if err != nil {
			return false
		}
		t.Cleanup(func() { _ = hold.Close() })
		return isFree(port) && isFree(port+1)
	})
	return strconv.Itoa(port)
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func isFree(port int) bool {
	tcp, err := net.Listen("tcp", loopback(port))
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp", loopback(port))
	return err == nil && udp.Close() == nil
}
