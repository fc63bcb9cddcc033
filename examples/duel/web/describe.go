//go:build js

package main

import (
	"errors"
	"time"

	"github.com/tickwire/tickwire/bridge"
	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/duel/play"
	"github.com/tickwire/tickwire/fixed"
	"github.com/tickwire/tickwire/rollback"
)

var (
	effectNames = [...]string{
		duel.EffectJump: "jump", duel.EffectLand: "land", duel.EffectSwing: "swing", duel.EffectHit: "hit",
		duel.EffectBlock: "block", duel.EffectDodge: "dodge", duel.EffectLedge: "ledge", duel.EffectRecovery: "recovery",
		duel.EffectKnockout: "knockout", duel.EffectGo: "go", duel.EffectVictory: "victory",
	}
	actionNames = [...]string{
		duel.Free: "free", duel.Crouching: "crouching", duel.Attacking: "attacking", duel.Shielding: "shielding",
		duel.Rolling: "rolling", duel.Dodging: "dodging", duel.Helpless: "helpless", duel.Landing: "landing",
		duel.Reeling: "reeling", duel.Hanging: "hanging", duel.Arriving: "arriving", duel.Out: "out",
	}
	fateNames = [...]string{play.Pending: "pending", play.Played: "played", play.Lost: "lost"}
)

func rules() object {
	var platforms []any
	for _, p := range duel.Platforms() {
		platforms = append(platforms, object{"left": p.Left.Float(), "right": p.Right.Float(), "y": p.Y.Float()})
	}
	return object{
		"ledge": duel.LedgeX.Float(), "bottom": duel.StageBottom.Float(), "platforms": platforms,
		"height": duel.Height.Float(), "shotRadius": duel.ShotRadius.Float(),
		"buttons": object{
			"down": play.Down, "jump": play.Jump, "dodge": play.Dodge,
			"attack": duel.Attack, "special": duel.Special, "shove": duel.Shove,
		},
	}
}

func (m *match) describe() object {
	scene := describeState(m.me.View())
	scene["me"], scene["effects"], scene["tape"] = m.me.Player(0), m.effects, describeTape(m.me.Tape, time.Since(m.began))
	m.effects = nil
	return scene
}

// describeState places everything a fraction of the way from one state to the next.
func describeState(previous, current *duel.State, fraction float64) object {
	between := func(from, to fixed.Vec2) (x, y float64) {
		if to.Sub(from).Len() > fixed.Int(30) { // a respawn or a new shot, not a motion
			from = to
		}
		step := to.Sub(from)
		return from.X.Float() + step.X.Float()*fraction, from.Y.Float() + step.Y.Float()*fraction
	}
	var fighters []any
	for i := range current.Players {
		was, f := &previous.Fighters[i], &current.Fighters[i]
		x, y := between(was.Position, f.Position)
		motion := f.Velocity.Add(f.Launch)
		fighter := object{
			"x": x, "y": y, "vx": motion.X.Float(), "vy": motion.Y.Float(), "facing": f.Facing, "grounded": f.Grounded,
			"action": actionNames[f.Action], "age": f.Age, "safe": f.Intangible > 0, "hitstop": f.Hitstop > 0,
			"shield": float64(f.Shield) / duel.MaxShield, "damage": f.Damage, "stocks": f.Stocks, "wins": f.Wins, "away": f.Away,
		}
		if centre, radius, active := f.Hitbox(); radius > 0 {
			reach := centre.Sub(f.Centre())
			fighter["blow"] = object{"x": reach.X.Float(), "y": reach.Y.Float(), "radius": radius.Float(), "active": active}
		}
		if f.Shot.Life > 0 {
			from := was.Shot.Position
			if was.Shot.Life < f.Shot.Life {
				from = f.Shot.Position
			}
			x, y := between(from, f.Shot.Position)
			fighter["shot"] = object{"x": x, "y": y, "facing": f.Shot.Facing}
		}
		fighters = append(fighters, fighter)
	}
	return object{"fighters": fighters, "countdown": current.Countdown, "over": current.Victory > 0, "winner": current.Winner}
}

// describeTape gives its times in ticks.
func describeTape(t *play.Tape, now time.Duration) object {
	ticks := func(d time.Duration) float64 { return d.Seconds() * 60 }
	var presses, freezes []any
	for _, p := range t.Presses {
		presses = append(presses, object{"button": p.Button, "fate": fateNames[p.Fate], "at": ticks(p.At), "playedAt": ticks(p.PlayedAt)})
	}
	for _, s := range t.Freezes {
		freezes = append(freezes, object{"from": ticks(s.From), "to": ticks(s.To)})
	}
	return object{"now": ticks(now), "presses": presses, "freezes": freezes}
}

// figures describes what changes slowly.
func (m *match) figures() object {
	s, network := m.me.Stats(), m.me.Network.Stats()
	var names []any
	for _, p := range m.me.Players(nil) {
		names = append(names, p.Name)
	}
	figures := object{
		"status": s.Status.String(), "names": names, "transport": network.Transport, "ending": m.ending,
		"frame": s.Frame, "confirmed": s.Confirmed, "rtt": s.RTT.Seconds(), "delay": s.Delay, "bytesSent": network.BytesSent,
		"rollbacks": s.Rollbacks, "resimulated": s.Replayed, "stalled": s.Stalled, "bridgeDelay": s.Bridge.Delay,
		"presses": m.me.Tape.Total, "lost": m.me.Tape.Lost, "fired": m.fired, "cancelled": m.cancelled,
	}
	if m.me.Network.Ready() {
		figures["code"] = m.me.Network.Code().String()
	}
	if m.err != nil {
		figures["error"] = m.err.Error()
		figures["cutOff"] = s.Frame > 0 && (errors.Is(m.err, rollback.ErrEnded) || errors.Is(m.err, rollback.ErrTimeout))
	}
	return figures
}

// drills plays each freeze in each of the bridge's modes.
func drills() (all []any, err error) {
	for _, freeze := range play.Freezes() {
		var tries []any
		for _, mode := range []bridge.Mode{bridge.Off, bridge.Fixed, bridge.Settle} {
			drill, err := play.RunDrill(mode, freeze.At, freeze.Ticks)
			if err != nil {
				return nil, err
			}
			var poses []any
			for i := range drill.States {
				poses = append(poses, describeState(&drill.States[i], &drill.States[i], 1)["fighters"].([]any)[0])
			}
			tries = append(tries, object{"mode": mode.String(), "poses": poses, "tape": describeTape(drill.Tape, 0), "recovered": drill.Recovered})
		}
		all = append(all, object{"where": freeze.Where, "ticks": freeze.Ticks, "tries": tries})
	}
	return all, nil
}
