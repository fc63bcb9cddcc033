package workload

import (
	"iter"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/frontier"
	"github.com/tickwire/tickwire/examples/frontier/server"
	"github.com/tickwire/tickwire/ray"
)

const (
	tileInterval = 500 * time.Millisecond
	// tilePatience is how long a drawn tile may differ from the server's, as news or a prediction.
	tilePatience = 4 * time.Second
)

// checker is what a player has already compared with the server.
type checker struct {
	snapshot  uint64
	checkedAt map[tickwire.ID]uint64
	nextTiles time.Duration
	// differing has the tiles that are drawn otherwise than the server has them, and since when.
	differing map[frontier.Cell]time.Duration
}

func newChecker() checker { return checker{checkedAt: map[tickwire.ID]uint64{}} }

// around yields the cells that the page can show.
func around(at ray.Vec2) iter.Seq[frontier.Cell] {
	const radius = 20
	middle := frontier.CellAt(at)
	return func(yield func(frontier.Cell) bool) {
		for y := middle.Y - radius; y <= middle.Y+radius; y++ {
			for x := middle.X - radius; x <= middle.X+radius; x++ {
				if cell := (frontier.Cell{X: x, Y: y}); frontier.Near(cell.Middle(), at, radius) && !yield(cell) {
					return
				}
			}
		}
	}
}

// check compares each state that has arrived with the server's for the same tick.
func (p *player) check() {
	if now := p.run.world.Now(); now >= p.nextTiles {
		p.nextTiles = now + tileInterval
		p.checkTiles(now)
	}
	if p.Client.SnapshotTick() == p.snapshot {
		return
	}
	p.snapshot = p.Client.SnapshotTick()
	p.checkStates()
}

func (p *player) checkStates() {
	truth := p.run.truth
	p.run.looks++
	p.run.creaturesSeen += checkEach(p, frontier.Creatures, truth.creatures, func(frontier.Creature) int { return 5 })
	checkEach(p, frontier.Chests, truth.chests, func(chest frontier.Chest) int { return len(chest.Items) })
	checkEach(p, frontier.Packs, truth.packs, func(pack frontier.Pack) int { return len(pack.Slots) })
}

// checkEach counts all of a wrong state's values as wrong, and returns how many entities the client has.
func checkEach[T any](p *player, entities *tickwire.EntityType[T], truth history[T], values func(T) int) (held int) {
	for id, got := range entities.Latest(p.Client) {
		held++
		tick, _ := entities.LatestTick(p.Client, id)
		if tick == p.checkedAt[id] {
			continue
		}
		p.checkedAt[id] = tick
		var others T // what a client gets of another's pack
		if _, isPack := any(got).(frontier.Pack); isPack && p.run.truth.owners[id] != p.Client.ID() {
			p.count(values(got), truth.equal(got, others))
			continue
		}
		p.count(values(got), truth.agrees(id, tick, got))
	}
	return held
}

func (p *player) count(values int, right bool) {
	p.run.report.ValuesChecked += values
	if !right {
		p.run.report.WrongValues += max(values, 1)
	}
}

func (p *player) checkTiles(now time.Duration) {
	_, me, ok := frontier.Settlers.Mine(p.Client)
	if !ok {
		return
	}
	differing := map[frontier.Cell]time.Duration{}
	for cell := range around(me.At()) {
		since := now
		if frontier.Tiles.Render(p.Client, cell.X, cell.Y) != frontier.Tiles.Get(p.run.room, cell.X, cell.Y) {
			if earlier, already := p.differing[cell]; already {
				since = earlier
			}
			differing[cell] = since
		}
		p.count(1, now-since < tilePatience)
	}
	p.differing = differing
}

// converged reports whether the client has the tiles, the creatures, the chest and its pack just
// as the server has them now.
func (p *player) converged() bool {
	c, room, truth := p.Client, p.run.room, p.run.truth
	_, me, ok := frontier.Settlers.Mine(c)
	packID, pack, hasPack := frontier.Packs.Mine(c)
	p.checkTiles(p.run.world.Now())
	ok = ok && hasPack && c.Status() == tickwire.Playing && len(p.differing) == 0 && !truth.packs.changed(packID, pack)
	for id := range frontier.Chests.PeekAll(room) {
		chest, drawn := frontier.Chests.Drawn(c, id)
		ok = ok && drawn && !truth.chests.changed(id, chest)
	}
	for id, creature := range frontier.Creatures.PeekAll(room) {
		_, drawn := frontier.Creatures.Drawn(c, id)
		ok = ok && (drawn || !frontier.Near(creature.At(), me.At(), server.ViewRadius-0.1))
	}
	for id, creature := range frontier.Creatures.Latest(c) {
		_, exists := frontier.Creatures.Peek(room, id)
		ok = ok && exists && !truth.creatures.changed(id, creature)
	}
	return ok
}
