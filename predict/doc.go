// Package predict makes a player's own input show at once, and squares the
// result with the server's when that arrives. It works with any transport, has
// no clock of its own, and is not safe for concurrent use.
//
// [Predictor] is the whole thing, for a server that applies each input once.
// [Held] is for a server that keeps applying the last input it got.
package predict
