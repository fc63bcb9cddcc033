//go:build !linux && !darwin && !js

package websocket

import "net"

// limitUnsent can only bound unsent and unacknowledged bytes together here, so it
// leaves room for a round trip's worth. Failure only costs freshness.
func limitUnsent(tcp *net.TCPConn) { _ = tcp.SetWriteBuffer(8 * unsentLimit) }
