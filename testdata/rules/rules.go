// Package rules has a room's rules for tickwire vet to judge. None has a directive.
package rules

import (
	"time"

	"github.com/tickwire/tickwire"
)

type bag struct {
	Items map[uint8]uint8
	Last  uint8
}

var bags = tickwire.Entity[bag](tickwire.NewGame("bags"), "bag")

func init() {
	tickwire.Move(bags, func(s *tickwire.Step, b *bag) {
		for _, item := range tickwire.Sorted(b.Items) {
			b.Last = item
		}
		bags.Spawn(s, *bags.Get(s, s.Entity()))
		println(time.Now().Unix())
		b.pick()
	})
}

func (b *bag) pick() {
	for _, item := range b.Items {
		b.Last = item
	}
}

func draw(b bag) {
	for _, item := range b.Items {
		println(item)
	}
}
