//go:build !js

package transport

import "net"

var errClosed = net.ErrClosed
