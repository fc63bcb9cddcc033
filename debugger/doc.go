// Package debugger serves a local page that shows a running room, or a rollback session:
// its network, its bytes, its corrections and its entities.
//
// A [Debugger] joins a server as a tool, and needs no code from the game. A [Session] is
// fed by a rollback game's own loop. Both are HTTP handlers that answer only the
// user who runs them, on this machine; [Listen] gives either a port of its own. docs/debugger.md is the manual.
package debugger
