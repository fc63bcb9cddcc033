package workload

import (
	"maps"
	"slices"
	"sort"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/wire"
)

// history is each entity's recent states, with the tick on which each began.
type history[T any] struct {
	equal    func(a, b T) bool
	versions map[tickwire.ID][]version[T]
}

type version[T any] struct {
	tick  uint64
	state T
}

// keptVersions is more than a client can lag, at one change a tick.
const keptVersions = 1024

func newHistory[T any](equal func(a, b T) bool) history[T] {
	return history[T]{equal, map[tickwire.ID][]version[T]{}}
}

func (h history[T]) newest(id tickwire.ID) (state T) {
	if versions := h.versions[id]; len(versions) > 0 {
		state = versions[len(versions)-1].state
	}
	return state
}

func (h history[T]) changed(id tickwire.ID, state T) bool {
	return len(h.versions[id]) == 0 || !h.equal(h.newest(id), state)
}

func (h history[T]) add(id tickwire.ID, tick uint64, state T) {
	versions := h.versions[id]
	h.versions[id] = append(versions[max(len(versions)-keptVersions, 0):], version[T]{tick, state})
}

// agrees reports whether an entity was in a state on a tick.
func (h history[T]) agrees(id tickwire.ID, tick uint64, state T) bool {
	versions := h.versions[id]
	after := sort.Search(len(versions), func(i int) bool { return versions[i].tick > tick })
	return after > 0 && h.equal(versions[after-1].state, state)
}

// truth is what the server had, rounded as a client should get it.
type truth struct {
	room      *tickwire.Room
	creatures history[frontier.Creature]
	chests    history[frontier.Chest]
	packs     history[frontier.Pack]
	// items has the serial of each that was made and not eaten.
	items      map[uint32]bool
	itemsMoved int
}

func watchTruth(room *tickwire.Room) (*truth, error) {
	codec, err := wire.Compile[frontier.Creature]()
	if err != nil {
		return nil, err
	}
	t := &truth{
		room: room, items: map[uint32]bool{},
		creatures: newHistory(func(a, b frontier.Creature) bool { return a == b }),
		chests:    newHistory(func(a, b frontier.Chest) bool { return maps.Equal(a.Items, b.Items) }),
		packs:     newHistory(func(a, b frontier.Pack) bool { return slices.Equal(a.Slots, b.Slots) }),
	}
	for _, chest := range frontier.Chests.PeekAll(room) {
		for serial := range chest.Items {
			t.items[serial] = true
		}
	}
	frontier.Made.Handle(room, func(serial uint32) { t.items[serial] = true })
	frontier.Eaten.Handle(room, func(serial uint32) { delete(t.items, serial) })
	rounded := new(frontier.Creature)
	room.OnTick(func(s *tickwire.Step) {
		for id, creature := range frontier.Creatures.PeekAll(s) {
			*rounded = creature
			rounded.Next = 0
			codec.Quantize(rounded)
			if t.creatures.changed(id, *rounded) {
				t.creatures.add(id, s.Tick, *rounded)
			}
		}
		t.recordItems(s)
	})
	return t, nil
}

func (t *truth) recordItems(s *tickwire.Step) {
	for id, pack := range frontier.Packs.PeekAll(s) {
		if t.packs.changed(id, pack) {
			t.packs.add(id, s.Tick, frontier.Pack{Slots: slices.Clone(pack.Slots)})
		}
	}
	for id, chest := range frontier.Chests.PeekAll(s) {
		if !t.chests.changed(id, chest) {
			continue
		}
		if was := t.chests.newest(id).Items; was != nil {
			t.itemsMoved += missing(was, chest.Items) + missing(chest.Items, was)
		}
		t.chests.add(id, s.Tick, frontier.Chest{Items: maps.Clone(chest.Items)})
	}
}

func missing(these, from map[uint32]frontier.Item) (n int) {
	for serial := range these {
		if _, there := from[serial]; !there {
			n++
		}
	}
	return n
}

// countItems looks for every item in the world.
func (t *truth) countItems() (lost, duplicated int) {
	unseen := maps.Clone(t.items)
	see := func(item frontier.Item) {
		if item.Serial != 0 && !unseen[item.Serial] {
			duplicated++
		}
		delete(unseen, item.Serial)
	}
	for _, pack := range frontier.Packs.PeekAll(t.room) {
		for _, item := range pack.Slots {
			see(item)
		}
	}
	for _, chest := range frontier.Chests.PeekAll(t.room) {
		for _, item := range chest.Items {
			see(item)
		}
	}
	return len(unseen), duplicated
}
