package transport

import "errors"

// Importing net would add to every download.
var errClosed = errors.New("use of closed network connection")
