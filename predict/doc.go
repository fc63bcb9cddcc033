// Package predict makes a player's own input show at once, and squares the
// result with the server's when that arrives. It works with any transport, has
// no clock of its own, and is not safe for concurrent use.
//
// [Predictor] is the whole thing, for a server that applies each input once.
// [Held] is for a server that keeps applying the last input it got.
//
// Each input must carry a number, and each state from the server must name the last input that it applied. Held sends
// less, but jitter then causes corrections.
//
//	send(player.Apply(controls), controls) // on each tick
//	player.Reconcile(now, state, ack)      // on each state from the server
//	draw(player.Drawn(now))                // on each frame
//
// A replay that needs more inputs than [Config].Capacity keeps is partial, and counts in [Stats].Partial. Up to 8 errors
// fade at once, and a further one merges with the last.
package predict
