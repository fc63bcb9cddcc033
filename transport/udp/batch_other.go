//go:build !linux

package udp

import "net"

func newBatcher(*net.UDPConn) batcher { return nil }
