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

func (h history[T]) goBack(tick uint64) {
	for id, versions := range h.versions {
		h.versions[id] = slices.DeleteFunc(versions, func(v version[T]) bool { return v.tick > tick })
	}
}

// agrees reports whether an entity was in a state on a tick.
func (h history[T]) agrees(id tickwire.ID, tick uint64, state T) bool {
	versions := h.versions[id]
	after := sort.Search(len(versions), func(i int) bool { return versions[i].tick > tick })
	return after > 0 && h.equal(versions[after-1].state, state)
}

// truth is what the server had, rounded as a client should get it.
type truth struct {
	codec *wire.Codec[frontier.Creature]
	// headings says that the clients' build has that field.
	headings  bool
	creatures history[frontier.Creature]
	chests    history[frontier.Chest]
	packs     history[frontier.Pack]
	owners    map[tickwire.ID]tickwire.PeerID // of the packs
	// made and eaten have the tick of each, by the item's serial.
	made, eaten map[uint32]uint64
	itemsMoved  int
}

// newTruth starts from a room that has been set up.
func newTruth(room *tickwire.Room, headings bool) (*truth, error) {
	codec, err := wire.Compile[frontier.Creature]()
	t := &truth{
		codec: codec, headings: headings,
		creatures: newHistory(func(a, b frontier.Creature) bool { return a == b }),
		chests:    newHistory(func(a, b frontier.Chest) bool { return maps.Equal(a.Items, b.Items) }),
		packs:     newHistory(func(a, b frontier.Pack) bool { return slices.Equal(a.Slots, b.Slots) }),
		owners:    map[tickwire.ID]tickwire.PeerID{}, made: map[uint32]uint64{}, eaten: map[uint32]uint64{},
	}
	for _, chest := range frontier.Chests.PeekAll(room) {
		for serial := range chest.Items {
			t.made[serial] = 0
		}
	}
	return t, err
}

// watch records a room, for as long as it is live.
func (t *truth) watch(room *tickwire.Room, live func() bool) {
	noteIn := func(ticks map[uint32]uint64) func(uint32) {
		return func(serial uint32) {
			if live() {
				ticks[serial] = room.Tick()
			}
		}
	}
	frontier.Made.Handle(room, noteIn(t.made))
	frontier.Eaten.Handle(room, noteIn(t.eaten))
	room.OnTick(func(s *tickwire.Step) {
		if live() {
			t.recordCreatures(s)
			t.recordItems(s)
		}
	})
}

// goBack forgets the ticks that a crash undid.
func (t *truth) goBack(tick uint64) {
	t.creatures.goBack(tick)
	t.chests.goBack(tick)
	t.packs.goBack(tick)
	undone := func(_ uint32, at uint64) bool { return at > tick }
	maps.DeleteFunc(t.made, undone)
	maps.DeleteFunc(t.eaten, undone)
}

func (t *truth) recordCreatures(s *tickwire.Step) {
	rounded := new(frontier.Creature)
	for id, creature := range frontier.Creatures.PeekAll(s) {
		*rounded = creature
		rounded.Next = 0
		t.codec.Quantize(rounded)
		if !t.headings {
			rounded.Heading = 0
		}
		if t.creatures.changed(id, *rounded) {
			t.creatures.add(id, s.Tick, *rounded)
		}
	}
}

func (t *truth) recordItems(s *tickwire.Step) {
	for id, pack := range frontier.Packs.PeekAll(s) {
		t.owners[id] = s.Room().Owner(id).ID()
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
func (t *truth) countItems(room *tickwire.Room) (lost, duplicated int) {
	unseen := map[uint32]bool{}
	for serial := range t.made {
		if _, eaten := t.eaten[serial]; !eaten {
			unseen[serial] = true
		}
	}
	see := func(item frontier.Item) {
		if item.Serial != 0 && !unseen[item.Serial] {
			duplicated++
		}
		delete(unseen, item.Serial)
	}
	for _, pack := range frontier.Packs.PeekAll(room) {
		for _, item := range pack.Slots {
			see(item)
		}
	}
	for _, chest := range frontier.Chests.PeekAll(room) {
		for _, item := range chest.Items {
			see(item)
		}
	}
	return len(unseen), duplicated
}
