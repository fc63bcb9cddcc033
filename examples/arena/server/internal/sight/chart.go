package sight

import (
	"sync"

	"github.com/tickwire/tickwire/examples/arena"
	"github.com/tickwire/tickwire/ray"
)

const (
	columns = arena.Width / arena.Cell
	rows    = arena.Height / arena.Cell
	// lookAhead is how many cells a viewer is assumed to have moved already. A client
	// draws itself about 200 ms ahead of the others at a round trip of 100 ms, so an
	// enemy must be sent before the server's own copy of the viewer can see it.
	lookAhead = 2
)

// corners is a set of the grid's corners, a word for each row.
type corners [rows + 1]uint64

// near reports whether the set has a corner of any cell that a circle touches.
func (c *corners) near(at ray.Vec2, radius float64) bool {
	left, right := cell(at.X-radius, columns), cell(at.X+radius, columns)
	mask := uint64(4)<<right - 1<<left
	for _, row := range c[cell(at.Y-radius, rows) : cell(at.Y+radius, rows)+2] {
		if row&mask != 0 {
			return true
		}
	}
	return false
}

func (c *corners) add(other *corners) {
	for y := range c {
		c[y] |= other[y]
	}
}

func cell(position float64, cells int) int { return min(max(int(position)/arena.Cell, 0), cells-1) }

// chart has, for each cell of a map, the corners that a player there could soon see.
// It makes a test of sight a few bit operations, however many walls there are.
type chart [rows][columns]corners

func (c *chart) from(at ray.Vec2) *corners { return &c[cell(at.Y, rows)][cell(at.X, columns)] }

// charts has one for each of arena.Maps, shared by all rooms.
var charts = sync.OnceValue(func() (all []*chart) {
	for i := range arena.Maps {
		all = append(all, newChart(&arena.Maps[i]))
	}
	return all
})

func newChart(level *arena.Map) *chart {
	lines := linesOfSight(level)
	c := new(chart)
	open := func(x, y int) bool {
		return x >= 0 && x < columns && y >= 0 && y < rows && level.Fits(corner(x, y).Add(ray.Vec2{X: arena.Cell / 2, Y: arena.Cell / 2}), 1)
	}
	for y := range rows {
		for x := range columns {
			for i := 0; i < 4 && open(x, y); i++ {
				c[y][x].add(&lines[y+i/2][x+i%2])
			}
		}
	}
	// A wall's cell sees nothing, so sight spreads only to where a player can walk.
	for range lookAhead {
		before := *c
		for y := range rows {
			for x := range columns {
				for i := 0; i < 9 && open(x, y); i++ {
					if nx, ny := x+i%3-1, y+i/3-1; open(nx, ny) {
						c[y][x].add(&before[ny][nx])
					}
				}
			}
		}
	}
	return c
}

// linesOfSight returns the corners that each corner sees. A line may graze a wall.
func linesOfSight(level *arena.Map) *[rows + 1][columns + 1]corners {
	var thinner arena.Map
	for _, wall := range level.Walls {
		graze := ray.Vec2{X: 1, Y: 1}
		thinner.Walls = append(thinner.Walls, arena.Box{Low: wall.Low.Add(graze), High: wall.High.Sub(graze)})
		// Leave no crack between a wall and the arena's edge.
		thin := &thinner.Walls[len(thinner.Walls)-1]
		if wall.Low.X == 0 {
			thin.Low.X = -1
		}
		if wall.Low.Y == 0 {
			thin.Low.Y = -1
		}
		if wall.High.X == arena.Width {
			thin.High.X = arena.Width + 1
		}
		if wall.High.Y == arena.Height {
			thin.High.Y = arena.Height + 1
		}
	}
	lines := new([rows + 1][columns + 1]corners)
	const across, count = columns + 1, (columns + 1) * (rows + 1)
	for a := range count {
		for b := a; b < count; b++ {
			if ax, ay, bx, by := a%across, a/across, b%across, b/across; thinner.Clear(corner(ax, ay), corner(bx, by)) {
				lines[ay][ax][by] |= 1 << bx
				lines[by][bx][ay] |= 1 << ax
			}
		}
	}
	return lines
}

func corner(x, y int) ray.Vec2 {
	return ray.Vec2{X: float64(x * arena.Cell), Y: float64(y * arena.Cell)}
}
