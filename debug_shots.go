package tickwire

import (
	"slices"
	"time"
)

const (
	maxShotTargets = 12
	// shotInterval thins out a rule that calls Seen on every tick.
	shotInterval = 125 * time.Millisecond
	// shotPatience is how long a shot waits for the shooter's side of it.
	shotPatience = 2 * time.Second
)

// pendingShot is a shot whose shooter has been asked what it drew.
type pendingShot struct {
	DebugEvent
	wireType int
}

// noteShot logs what a rewind has just found, in a watched room.
func (t *serverTable[T]) noteShot(s *Step, c *connection) {
	r := t.room
	if !c.shotDue(t.decl) {
		return
	}
	shot := DebugEvent{At: r.now, Tick: r.tick, Name: t.decl.name, Entity: s.id}
	if r.stepping != nil {
		shot.From, _ = r.stepping.record.position()
	}
	for i := range t.sightings {
		seen := &t.sightings[i]
		tested, ok := t.codec.Position(&seen.value)
		if !ok {
			break
		}
		target := ShotTarget{ID: seen.id, Tested: tested, Present: tested}
		if e := t.byID[seen.id]; e != nil {
			target.Present, _ = e.position()
		}
		shot.keepIfNear(target)
	}
	c.askDrawn(t.decl, shot)
}

func (c *connection) shotDue(d *declaration) bool {
	return c.table.has(d) && !slices.ContainsFunc(c.probe.shots, func(s pendingShot) bool {
		return s.Name == d.name && c.room.now-s.At < shotInterval
	})
}

// keepIfNear keeps the targets in order of distance from the shooter.
func (e *DebugEvent) keepIfNear(target ShotTarget) {
	far := func(t ShotTarget) (sum float64) {
		for axis, at := range t.Tested {
			sum += (at - e.From[axis]) * (at - e.From[axis])
		}
		return sum
	}
	at := len(e.Targets)
	for at > 0 && far(e.Targets[at-1]) > far(target) {
		at--
	}
	if at < maxShotTargets {
		e.Targets = slices.Insert(e.Targets[:min(len(e.Targets), maxShotTargets-1)], at, target)
	}
}

func (c *connection) askDrawn(d *declaration, shot DebugEvent) {
	shot.Rewound = float64(shot.Tick) - float64(moment(c.inputs.view))/256
	if shot.Rewound >= float64(c.room.historyTicks()) {
		shot.Detail = "the rewind stopped at RoomConfig.History"
	}
	question := drawnQuestion{Tick: shot.Tick, Type: c.table.wireIDs[d.index]}
	for _, target := range shot.Targets {
		question.IDs = append(question.IDs, target.ID)
	}
	c.probe.shots = append(c.probe.shots, pendingShot{shot, question.Type})
	_ = c.post(channelUnreliable, messageDebug, appendDebug(nil, debugAskDrawn, &question)) // unanswered, it expires
}

func (o *observer) completeShot(c *connection, answer drawnAnswer) {
	shots := c.probe.shots
	i := slices.IndexFunc(shots, func(s pendingShot) bool { return s.Tick == answer.Tick && s.wireType == answer.Type })
	if i < 0 {
		return
	}
	for j := range shots[i].Targets {
		target := &shots[i].Targets[j]
		if k := slices.IndexFunc(answer.Positions, func(p placed) bool { return p.ID == target.ID }); k >= 0 {
			target.Drawn, target.Claimed = answer.Positions[k].At, true
		}
	}
	o.log(eventShot, c.peer, shots[i].DebugEvent)
	c.probe.shots = slices.Delete(shots, i, i+1)
}

func (o *observer) expireShots(c *connection) {
	for len(c.probe.shots) > 0 && o.room.now-c.probe.shots[0].At > shotPatience {
		o.log(eventShot, c.peer, c.probe.shots[0].DebugEvent)
		c.probe.shots = slices.Delete(c.probe.shots, 0, 1)
	}
}
