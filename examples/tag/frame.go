package tag

import (
	"iter"

	"github.com/tickwire/tickwire"
)

// Advance is all the netcode of an engine's frame. Its error means that the game is over.
func Advance(client *tickwire.Client, in Controls) error {
	pad.Set(client, in)
	client.Update()
	return client.Err()
}

// Runners yields each runner where it should be drawn, and whether it is the client's own.
func Runners(client *tickwire.Client) iter.Seq2[Runner, bool] {
	return func(yield func(Runner, bool) bool) {
		for id, r := range runners.Render(client) {
			if !yield(r, runners.Owner(client, id) == client.ID()) {
				return
			}
		}
	}
}
