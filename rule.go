package tickwire

import (
	"errors"
	"fmt"
)

// rule is one attached step function, as each side runs it.
type rule struct {
	onServer func(*Room)
	onClient func(*Client)
}

// Control attaches the rule that moves an entity by its seat's input. The server
// runs it on each tick for every controlled entity of the type, and a client runs it
// for its own, several times for one tick as it replays. So it must depend only on
// its arguments and the world, and leave sounds and sparks to an [Effect].
//
// Rules run in the order of attachment, before the room's tick hooks. Attach each
// once, before the game's first room or client: Control and Move panic after that.
func Control[T, I any](entities *EntityType[T], input *InputType[I], step func(s *Step, entity *T, input I)) {
	if input.decl.game != entities.decl.game {
		entities.decl.fail(fmt.Errorf("its rule uses %v of another game", input.decl))
	}
	attach(entities.decl, step == nil, rule{
		onServer: func(r *Room) {
			table := entities.server(r)
			for e := range table.inTurn {
				if seat := e.seat; seat != nil && !e.meta.Frozen {
					table.begin(e, seat)
					step(&r.step, &e.value, input.ofSeat(seat).get())
					table.end(e)
				}
			}
		},
		onClient: func(c *Client) {
			table, inputs := entities.client(c), input.client(c)
			for e := range table.inTurn {
				if seat := controller(&e.meta, c.step.Tick); c.hasSeat(seat) && !e.meta.Frozen {
					table.begin(e, seat)
					step(&c.step, &e.value, inputs.running(seatIndex(seat)))
					table.end(e)
				}
			}
		},
	})
}

// Move attaches a rule that needs no input, such as a projectile's flight. The server
// runs it on each tick for every entity of the type, and a client for those that it
// predicts: the ones it controls or spawned, or all of a [Predicted] type.
func Move[T any](entities *EntityType[T], step func(s *Step, entity *T)) {
	attach(entities.decl, step == nil, rule{
		onServer: func(r *Room) {
			table := entities.server(r)
			for e := range table.inTurn {
				table.begin(e, nil)
				step(&r.step, &e.value)
				table.end(e)
			}
		},
		onClient: func(c *Client) {
			table := entities.client(c)
			for e := range table.inTurn {
				table.begin(e, 0)
				step(&c.step, &e.value)
				table.end(e)
			}
		},
	})
}

func attach(d *declaration, missing bool, r rule) {
	if d.game.inUse.Load() {
		panic(fmt.Sprintf("tickwire: a rule for %v came after game %q had a room or client; attach each rule once, in init or at the start of main", d, d.game.name))
	}
	if missing {
		d.fail(errors.New("its rule is nil"))
	}
	d.game.rules = append(d.game.rules, r)
}

// turn maps the i-th step of a tick to one of n entities. The order flips on every
// tick, so that of any two entities neither always acts first, and a client that
// has only some of them still runs those in the server's order.
func turn(tick uint64, i, n int) int {
	if tick%2 == 1 {
		return n - 1 - i
	}
	return i
}
