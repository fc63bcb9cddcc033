// Package tickwire is the authoritative way to play: a server runs the game, and
// each client predicts what its player controls and interpolates the rest.
//
// A game is a set of declarations, shared by both sides:
//
//   - [Input]: what a player does on each tick.
//   - [Entity], [Single] and [Static]: the state that the server replicates.
//   - [Command], [Request] and [Join]: messages.
//   - [Effect]: something one-off, shown at the right moment.
//   - [Event]: what the server's subsystems tell each other.
//
// [Control] and [Move] attach the rules that both sides run. A [Room] is one match
// on a server, and a [Client] is one player's view of it. Neither touches a socket
// or a clock: package host runs them on a real network, and package sim in virtual
// time.
//
// One goroutine owns a Room, and one owns a Client. Every handler runs on the
// owner's goroutine, a client's only inside [Client.Update], so game code needs
// no locks.
//
// Write configs with field names, as later versions may add fields to any struct. The
// packages under examples and cmd are programs to read, and their names may change.
package tickwire
