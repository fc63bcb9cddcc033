package tickwire

import "github.com/tickwire/tickwire/wire"

const (
	OrderedChannel = channelOrdered
	ReadyMessage   = messageReady
	SetupKey       = setupKey
)

// WelcomeMessage is what the room would say to a client of its own build.
func WelcomeMessage(r *Room, tool bool) []byte {
	m := welcome{id: 1, tickRate: r.config.TickRate, game: r.game.name}
	if tool {
		m.types = describe(r.catalogue)
	} else {
		m.seats = 1
		for range r.catalogue {
			m.taken = append(m.taken, true)
		}
	}
	var w wire.Writer
	m.write(&w)
	return append([]byte{messageWelcome}, w.Bytes()...)
}
