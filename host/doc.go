// Package host runs rooms and clients on real networks, with the real clock.
//
// [ListenAndServe] serves one room, and a [Server] any number of them. [Dial] joins
// one, and a [Dialer] has the settings. The same code builds for the browser, where it
// uses the browser's own WebTransport, WebSocket and fetch, and links no HTTP code.
// Package peer, below this one, is for games with no dedicated server.
package host
