package debug

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/proto"
	"github.com/tickwire/tickwire/internal/world"
	"github.com/tickwire/tickwire/report"
)

const (
	// shotInterval thins out a rule that calls Seen on every tick.
	shotInterval = 125 * time.Millisecond
	// shotPatience is how long a shot waits for the shooter's side of it.
	shotPatience = 2 * time.Second
)

// pendingShot is a shot whose shooter has been asked what it drew.
type pendingShot struct {
	report.Event
	wireType int
}

// noteShot logs what a rewind has just found, in a watched room.
func (c *conn) noteShot(t *world.Table, seen proto.States) {
	r := c.Room
	if !c.shotDue(t.Decl) {
		return
	}
	shot := report.Event{At: r.Now, Tick: r.Tick, Name: t.Decl.Name, Entity: r.Step.Entity}
	if r.Stepping != nil {
		shot.From, _ = r.Stepping.Position()
	}
	for _, state := range seen {
		tested, ok := t.Layout.Position(state.Value)
		if !ok {
			break
		}
		target := report.ShotTarget{ID: state.ID, Tested: tested, Present: tested}
		if e := t.Find(state.ID); e != nil {
			target.Present, _ = e.Position()
		}
		keepIfNear(&shot, target)
	}
	c.askDrawn(t.Decl, shot)
}

func (c *conn) shotDue(d *proto.Decl) bool {
	return c.Table.Has(d) && !slices.ContainsFunc(c.probe.shots, func(s pendingShot) bool {
		return s.Name == d.Name && c.Room.Now-s.At < shotInterval
	})
}

// keepIfNear keeps the targets in order of distance from the shooter.
func keepIfNear(e *report.Event, target report.ShotTarget) {
	far := func(t report.ShotTarget) (sum float64) {
		for axis, at := range t.Tested {
			sum += (at - e.From[axis]) * (at - e.From[axis])
		}
		return sum
	}
	at := len(e.Targets)
	for at > 0 && far(e.Targets[at-1]) > far(target) {
		at--
	}
	if at < proto.MaxShotTargets {
		e.Targets = slices.Insert(e.Targets[:min(len(e.Targets), proto.MaxShotTargets-1)], at, target)
	}
}

func (c *conn) askDrawn(d *proto.Decl, shot report.Event) {
	shot.Rewound = float64(shot.Tick) - float64(c.View())/256
	if shot.Rewound >= float64(c.Room.HistoryTicks) {
		shot.Detail = "the rewind stopped at RoomConfig.History"
	}
	question := proto.DrawnQuestion{Tick: shot.Tick, Type: c.Table.WireIDs[d.Index]}
	for _, target := range shot.Targets {
		question.IDs = append(question.IDs, target.ID)
	}
	c.probe.shots = append(c.probe.shots, pendingShot{shot, question.Type})
	_ = c.Post(proto.ChannelUnreliable, proto.MessageDebug, proto.AppendDebug(nil, proto.OpAskDrawn, &question)) // unanswered, it expires
}

func (o *observer) completeShot(c *conn, answer proto.DrawnAnswer) {
	shots := c.probe.shots
	i := slices.IndexFunc(shots, func(s pendingShot) bool { return s.Tick == answer.Tick && s.wireType == answer.Type })
	if i < 0 {
		return
	}
	for j := range shots[i].Targets {
		target := &shots[i].Targets[j]
		if k := slices.IndexFunc(answer.Positions, func(p proto.Placed) bool { return p.ID == target.ID }); k >= 0 {
			target.Drawn, target.Claimed = answer.Positions[k].At, true
		}
	}
	o.log(eventShot, c.Peer, shots[i].Event)
	c.probe.shots = slices.Delete(shots, i, i+1)
}

func (o *observer) expireShots(c *conn) {
	for len(c.probe.shots) > 0 && o.room.Now-c.probe.shots[0].At > shotPatience {
		o.log(eventShot, c.Peer, c.probe.shots[0].Event)
		c.probe.shots = slices.Delete(c.probe.shots, 0, 1)
	}
}
