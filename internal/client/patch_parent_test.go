package client_test

import (
	"math"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/roomtest"
)

type freeThing struct {
	X, Y float32 `wire:"range=0..500,step=1/64,pos"`
	Name string
}

type attachedThing struct {
	On   tickwire.ID `wire:"parent"`
	X, Y float32     `wire:"range=-500..500,step=1/64,pos"`
	Name string
}

func TestABuildWithNoParentFieldHasChildrenInTheWorld(t *testing.T) {
	b := newBuilds()
	things := tickwire.Entity[attachedThing](b.server, "thing", tickwire.OwnerWritten())
	old := tickwire.Entity[freeThing](b.client, "thing", tickwire.OwnerWritten())
	b.start(t, "rtt=100ms")
	p := b.play()
	boat := things.Spawn(b.Room, attachedThing{X: 100, Y: 50})
	rider := things.SpawnOwned(p.Peer(), attachedThing{On: boat, X: -2, Name: "ada"})
	hat := things.Spawn(b.Room, attachedThing{On: rider, Y: 1})
	speed := float32(8)
	b.Room.OnTick(func(s *tickwire.Step) { things.Get(s, boat).X += speed * s.Dt })
	b.Run(time.Second)
	var worst float64
	var told freeThing
	old.OnChange(p.Client, func(id tickwire.ID, now freeThing) {
		if id == hat {
			told = now
		}
	})
	p.Draw = func() {
		under, _ := old.Drawn(p.Client, boat)
		top, _ := old.Drawn(p.Client, hat)
		worst = max(worst, math.Hypot(float64(top.X-under.X+2), float64(top.Y-under.Y-1)))
	}
	b.Run(2 * time.Second)
	roomtest.AtMost(t, "how far the hat is drawn from its place", worst, 1e-4)
	speed = 0
	things.Get(b.Room, boat).X = 200
	b.Run(time.Second)
	shows(t, "what OnChange last gave", told, "{X:198 Y:51 Name:}")
	shows(t, "what rules get", *old.Get(p.Client, hat), "{X:198 Y:51 Name:}")

	_, me, _ := old.Mine(p.Client)
	shows(t, "its own", me, "{X:198 Y:50 Name:ada}")
	me.X += 3
	roomtest.Must(t, old.Write(p.Client, rider, me))
	b.Run(time.Second)
	roomtest.Equal(t, "after a write", *things.Get(b.Room, rider), attachedThing{On: boat, X: 1, Name: "ada"})
}

func TestAServerWithNoParentFieldIsWrittenNoPlaceOnAParent(t *testing.T) {
	b := newBuilds()
	things := tickwire.Entity[freeThing](b.server, "thing", tickwire.OwnerWritten())
	newer := tickwire.Entity[attachedThing](b.client, "thing", tickwire.OwnerWritten())
	b.start(t, "rtt=100ms")
	p := b.play()
	boat, rider := things.Spawn(b.Room, freeThing{X: 100}), things.SpawnOwned(p.Peer(), freeThing{X: 101})
	b.Run(time.Second)
	fails(t, newer.Write(p.Client, rider, attachedThing{On: boat, X: 102}), tickwire.ErrBadParent, "server's build")
	roomtest.Must(t, newer.Write(p.Client, rider, attachedThing{X: 103}))
	b.Run(time.Second)
	roomtest.Equal(t, "after a write", *things.Get(b.Room, rider), freeThing{X: 103})
}
