//go:build !linux && !darwin && !js

package listen

import "net"

// limitUnsent does nothing, as here it could only limit the bytes in flight too.
func limitUnsent(net.Conn) {}
