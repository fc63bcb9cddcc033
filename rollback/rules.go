package rollback

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/internal/schema"
)

// value points at one of the game's inputs. A state is an any that holds a pointer.
type value = schema.Value

// rules is a Game that has been checked, without its types.
type rules struct {
	name     string
	tickRate int
	interval time.Duration
	lockstep bool
	maxStall time.Duration
	states   *stateCodec
	inputs   *inputCodec

	initial   func(Match) (state any)
	run       func(state any, frame *frameArgs)
	predict   func(guess value, state any, player int) // or nil
	newBridge func(bridge.Config) (lagBridge, error)   // for an input with buttons
}

// frameArgs is a Frame without the input's type. It borrows its inputs.
type frameArgs struct {
	number, absent uint64
	inputs         []value
	emitted        []Effect
	dropped        uint64 // effects past the limit, on all frames so far
}

func (f *frameArgs) present() uint64 { return ^f.absent & (1<<len(f.inputs) - 1) }

// lagBridge is a bridge.Bridge without the input's type.
type lagBridge interface {
	hold(poll value)
	next(poll value) value
	SetMode(bridge.Mode)
	Hurry()
	Reset()
	Stats() bridge.Stats
}

// complete checks the rules, and fills in their defaults and the input's codec.
func (r *rules) complete(input reflect.Type) (err error) {
	r.tickRate = cmp.Or(r.tickRate, 60)
	if !r.lockstep {
		r.maxStall = cmp.Or(r.maxStall, time.Second)
	}
	if err := within("Game.TickRate", r.tickRate, 1, MaxTickRate); err != nil {
		return err
	}
	if err := within("Game.MaxStall", r.maxStall, 100*time.Millisecond, time.Hour); err != nil && r.maxStall != 0 {
		return err
	}
	if len(r.name) > maxName {
		return fmt.Errorf("rollback: Game.Name has %d bytes, and the limit is %d", len(r.name), maxName)
	}
	r.interval = time.Second / time.Duration(r.tickRate)
	r.inputs, err = newInputCodec(input)
	return err
}
