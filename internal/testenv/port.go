package testenv

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreePort returns a port that is free on loopback for TCP and UDP, for a server that cannot
// listen on port 0 or that starts again at its address. It is below the ports that systems hand
// out, so no socket takes it by chance meanwhile. It is even, which leaves a server the next too.
func FreePort(t testing.TB) string {
	t.Helper()
	var port string
	Eventually(t, "a port is free", func() bool {
		port = strconv.Itoa(12000 + 2*rand.IntN(10000))
		tcp, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			return false
		}
		defer tcp.Close()
		udp, err := net.ListenPacket("udp", "127.0.0.1:"+port)
		return err == nil && udp.Close() == nil
	})
	return port
}
