package tickwire

import (
	"fmt"
	"reflect"

	"github.com/tickwire/tickwire/internal/client"
	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/save"
)

// Save keeps the whole room under a name, as it is once the running update has ended. It needs
// RoomConfig.Saving. The writing is done off the tick, and the last good save stays until it
// has succeeded.
//
// The outcome goes to the channel, which the room's own handlers must not wait on, and to
// [Room.OnSaved]. A failure is also logged. A room that is not being served is saved before
// Save returns.
func (r *Room) Save(store save.Store, name string) <-chan error {
	return r.live().SaveGame(store, name)
}

// Load replaces the room's state with a save's. Call it after set-up, and before serving the
// room. The saved players are away until they return, however long that takes, and then get
// their own peers and entities back.
//
// With no such save the error matches fs.ErrNotExist, and the room is as it was. After any
// other, the room cannot be served or saved until a Load succeeds.
//
// Saved players take no place from MaxPlayers while they are away. One who returns has the roles of
// their new token, so check in [Room.OnBack] whatever you gave them for a role. One who comes back
// only to watch is a new peer.
//
// A timer made in set-up keeps the tick on which it was due. If set-up draws on the room's seeds, the
// saved timers of each event replace those that it made. A damaged save is refused with
// save.ErrDamaged, and is never overwritten.
func (r *Room) Load(store save.Store, name string) error {
	if err := r.live().LoadGame(store, name); err != nil {
		return fmt.Errorf("tickwire: %w", err)
	}
	return nil
}

// Keep registers a variable that the game keeps outside the room, so that it is saved and loaded
// with it. Call it in set-up, with a pointer to plain data, which may hold a *Peer, a *Seat or a
// *Timer. Fields match by name, and one tagged json:"-" keeps what set-up gave it. A load makes
// anew all that the variable holds through a pointer, a slice or a map, so link that up in [Room.OnLoad].
func (r *Room) Keep(name string, pointer any) {
	room := r.live()
	if v := reflect.ValueOf(pointer); v.Kind() != reflect.Pointer || v.IsNil() {
		panic(fmt.Sprintf("tickwire: Keep(%q) needs a pointer to the variable, and got %T", name, pointer))
	}
	room.Keep(name, pointer)
}

// OnSaved adds a handler for the outcome of each [Room.Save]. Its error has only the text.
func (r *Room) OnSaved(handle func(name string, err error)) { addHook(&r.live().Hooks.Saved, handle) }

// OnLoad adds a handler for each time that the state is replaced, by a load or by a seek in a
// recording. It is for rebuilding what the game derives from the state, and must not change that.
func (r *Room) OnLoad(handle func()) { addHook(&r.live().Hooks.Load, handle) }

// OnSuspend adds a handler for the room's stopping in this process, once it has been saved or
// handed over to go on later. It takes the place of OnClose, and what it changes is not saved.
func (r *Room) OnSuspend(handle func()) { addHook(&r.live().Hooks.Suspend, handle) }

// Restore describes how a room went on from a save, a restart or a handover.
type Restore struct {
	// Tick is the last tick from before that still stands.
	Tick uint64
	// WentBack says that the room crashed, and any ticks after that one were undone.
	WentBack bool
	// Undone is set on a client only. It has the reliable messages that were undone with those
	// ticks: first the client's own, and then those that it received. The rest of its own
	// arrive by themselves.
	Undone []UndoneMessage
}

// UndoneMessage is a command, a request or a reply that a restored room never handled or never sent.
type UndoneMessage struct {
	// Name is that of its declaration.
	Name       string
	FromClient bool
	// Value is the command, the question or the answer. It is nil for a reply that was an error.
	Value any
}

// OnRestore adds a handler that runs first in the first update of a room that goes on from a
// save, a restart or a handover.
func (r *Room) OnRestore(handle func(Restore)) {
	addHook(&r.live().Hooks.Restore, func(tick uint64, wentBack bool) { handle(Restore{Tick: tick, WentBack: wentBack}) })
}

// OnUndone adds a handler for the reliable messages of one type and direction that a crash undid.
// It goes by the word of the peer's client, and runs when that has come back.
func (r *Room) OnUndone(handle func(p *Peer, name string, fromClient bool, count int)) {
	addHook(&r.live().Hooks.Undone, func(p *world.Peer, list []proto.Undone) {
		for _, u := range list {
			handle(asPeer(p), u.Name, u.FromClient, u.Count)
		}
	})
}

// OnRestore adds a handler for the room's going on in another process, which the client has followed.
func (c *Client) OnRestore(handle func(Restore)) {
	addHook(&c.core.OnRestore, func(r client.Restore) {
		restore := Restore{Tick: r.Tick, WentBack: r.WentBack}
		for _, u := range r.Undone {
			restore.Undone = append(restore.Undone, UndoneMessage(u))
		}
		handle(restore)
	})
}

// MigrateFrom converts the values that an earlier build saved, for an entity, a single, a static or
// a grid. Old is the type as it was, with its tags. It is used if the save has exactly that type, or
// if Old has a place for each saved field and the present type has not.
func MigrateFrom[Old, New any](convert func(Old) New) Option {
	return option{"MigrateFrom", []proto.Kind{proto.KindEntity, proto.KindSingle, proto.KindStatic, proto.KindGrid}, func(o *proto.Options) error {
		layout, err := schema.Compile(reflect.TypeFor[Old]())
		o.Migrations = append(o.Migrations, proto.Migration{
			From: layout, To: reflect.TypeFor[New](),
			Convert: func(from, to proto.Value) { store(to, convert(*(*Old)(from))) },
		})
		return err
	}}
}

// Retire lets a saved room load without a type or a registered state that this build no longer has,
// or without one field, as in "player.Mana". Call it beside the declarations.
func (g *Game) Retire(name string) { g.core.Retired[name] = true }
