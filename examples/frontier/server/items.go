package server

import (
	"errors"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
)

const (
	chestGroup = "chest"
	chestItems = 300
	// chestReach is how far a settler can walk before the chest closes.
	chestReach = 3.5
)

var (
	qualities = []string{"Worn", "Plain", "Mossy", "Stout", "Amber", "Frosted", "Gilded", "Starlit"}
	nouns     = [...][]string{
		frontier.Blade: {"Knife", "Hatchet", "Sickle", "Sabre"},
		frontier.Charm: {"Ring", "Feather", "Acorn", "Locket"},
		frontier.Food:  {"Pie", "Stew", "Loaf", "Pear"},
	}
	origins = []string{"", " of Dawn", " of the Fen", " of Ash", " of the Isle", " of Rain"}
)

// items keeps the packs and the chest. An item is always in exactly one of them until it is eaten.
func items(room *tickwire.Room) {
	stock := frontier.Chest{Items: map[uint32]frontier.Item{}}
	for n := range chestItems {
		item := makeItem(room, frontier.Kind(n%3), 3)
		stock.Items[item.Serial] = item
	}
	room.SetGroup(frontier.Chests.Spawn(room, stock), chestGroup)

	room.OnJoin(func(p *tickwire.Peer) {
		if _, me := frontier.Settlers.Of(p); me == nil {
			return
		}
		pack := frontier.Pack{Slots: make([]frontier.Item, frontier.Slots)}
		for slot, kind := range []frontier.Kind{frontier.Blade, frontier.Food, frontier.Food} {
			pack.Slots[slot] = makeItem(room, kind, 1)
		}
		frontier.Packs.SpawnOwned(p, pack)
	})
	room.OnLeave(func(p *tickwire.Peer, _ error) {
		if _, pack := frontier.Packs.Of(p); pack != nil {
			for slot := range pack.Slots {
				store(room, &pack.Slots[slot])
			}
		}
	})
	frontier.Orders.Handle(room, func(from *tickwire.Peer, order frontier.Order) {
		if err := obey(room, from, order); err != nil {
			_ = frontier.News.SendTo(from, "No: "+err.Error()+".") // the order has failed either way
		}
	})
	frontier.Dug.Handle(room, func(dig frontier.Dig) {
		if dig.Ground == frontier.Rock && room.Rand().IntN(5) == 0 {
			frontier.Found.Emit(room, frontier.Find{By: dig.By, Kind: frontier.Kind(room.Rand().IntN(2))})
		}
	})
	frontier.Found.Handle(room, func(find frontier.Find) { give(room, find) })
	openAndClose(room)
}

func makeItem(room *tickwire.Room, kind frontier.Kind, best int) frontier.Item {
	camp, luck := frontier.Camp.Get(room), room.Rand()
	camp.Serial++
	frontier.Made.Emit(room, camp.Serial)
	power := 1 + luck.IntN(best)
	name := qualities[power-luck.IntN(2)] + " " + nouns[kind][luck.IntN(len(nouns[kind]))] + origins[luck.IntN(len(origins))]
	return frontier.Item{Serial: camp.Serial, Name: name, Kind: kind, Power: uint8(power)}
}

func theChest(room *tickwire.Room) *frontier.Chest {
	for _, chest := range frontier.Chests.All(room) {
		return chest
	}
	panic("the chest is never despawned")
}

// store empties a slot into the chest.
func store(room *tickwire.Room, slot *frontier.Item) {
	if slot.Serial != 0 {
		theChest(room).Items[slot.Serial] = *slot
		*slot = frontier.Item{}
	}
}

// slotWith returns the slot that holds a serial, or nil. Zero finds an empty one.
func slotWith(pack *frontier.Pack, serial uint32) *frontier.Item {
	if i := slices.IndexFunc(pack.Slots, func(item frontier.Item) bool { return item.Serial == serial }); i >= 0 {
		return &pack.Slots[i]
	}
	return nil
}

func give(room *tickwire.Room, find frontier.Find) {
	finder := room.Owner(find.By)
	if finder == nil {
		return
	}
	_, pack := frontier.Packs.Of(finder)
	if slot := slotWith(pack, 0); slot != nil {
		*slot = makeItem(room, find.Kind, 7)
		_ = frontier.News.SendTo(finder, "You found the "+slot.Name+".") // it is in the pack either way
	}
}

func obey(room *tickwire.Room, from *tickwire.Peer, order frontier.Order) error {
	_, me := frontier.Settlers.Of(from)
	_, pack := frontier.Packs.Of(from)
	if me == nil || me.Health == 0 || order.Verb != frontier.Eat && !me.Browsing {
		return errors.New("you cannot reach it")
	}
	if order.Verb == frontier.Take {
		return take(theChest(room), pack, order.Serial)
	}
	slot := slotWith(pack, order.Serial)
	switch {
	case slot == nil || order.Serial == 0:
		return errors.New("it is not in your pack")
	case order.Verb == frontier.Store:
		store(room, slot)
	case slot.Kind != frontier.Food:
		return errors.New("your best blade and charm work from the pack")
	default:
		me.Health = min(me.Health+15+5*slot.Power, frontier.MaxHealth)
		frontier.Eaten.Emit(room, slot.Serial)
		*slot = frontier.Item{}
	}
	return nil
}

func take(chest *frontier.Chest, pack *frontier.Pack, serial uint32) error {
	item, there := chest.Items[serial]
	slot := slotWith(pack, 0)
	switch {
	case !there:
		return errors.New("someone else has taken it")
	case slot == nil:
		return errors.New("your pack is full")
	}
	*slot = item
	delete(chest.Items, serial)
	return nil
}

// openAndClose sends the chest only to those who have it open.
func openAndClose(room *tickwire.Room) {
	browse := func(id tickwire.ID, open bool) {
		frontier.Settlers.Get(room, id).Browsing = open
		if open {
			room.Owner(id).Subscribe(chestGroup)
		} else {
			room.Owner(id).Unsubscribe(chestGroup)
		}
	}
	frontier.Used.Handle(room, func(id tickwire.ID) {
		if use, _ := useOf(room, id); use == frontier.OpenChest {
			browse(id, !frontier.Settlers.Get(room, id).Browsing)
		}
	})
	frontier.Ended.Handle(room, func(int) {
		for id := range frontier.Settlers.PeekAll(room) {
			browse(id, true)
		}
	})
	room.OnTick(func(s *tickwire.Step) {
		for id, me := range frontier.Settlers.PeekAll(s) {
			if me.Browsing && !frontier.Near(me.At(), frontier.ChestCell.Middle(), chestReach) {
				browse(id, false)
			}
		}
	})
}
