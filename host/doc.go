// Package host runs rooms and clients on real networks, with the real clock.
//
// [ListenAndServe] serves one room, and a [Server] any number of them. [Dial] joins
// one, and a [Dialer] has the settings. The same code builds for the browser, where it
// uses the browser's own WebTransport, WebSocket and fetch, and links no HTTP code.
// Package peer, below this one, is for games with no dedicated server.
//
// A game that imports only this package links no QUIC, SQL or Prometheus code.
//
// # When rooms tick
//
// A server with several rooms chooses where in their interval each one's ticks fall. Light rooms tick together, up to
// about 1 ms of work, which saves wake-ups. Heavy rooms are spread out, so that they do not wait for each other. To move,
// a room puts its ticks off by 1 ms four times a second, which costs it less than one tick of game time in all.
//
// On Linux, a server that gets from 400 to 100,000 UDP packets a second reads them just before each tick, and at least
// every 20 ms. It reads more often if the socket's buffer could fill. The kernel notes when each packet came, so this
// delays no input and skews no round trip, but each of a handshake's three exchanges can wait that long. Behind a
// simulated network a packet waits at most 1 ms.
package host
