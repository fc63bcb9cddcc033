package duel

import "github.com/tickwire/tickwire/fixed"

// Bot plays one fighter from what is on its screen. It is no part of the state: its
// inputs cross the network like anyone's.
type Bot struct {
	// Reaction is the frames between its decisions in a fight. NewBot sets 10; a higher
	// number makes an easier opponent.
	Reaction int

	rand fixed.Rand
	plan []stroke
}

// stroke is an input held for some frames.
type stroke struct {
	frames  int
	buttons uint16
	x, y    int8 // in whole tilts of the stick
}

// The bot uses one button of each pair.
const (
	botJump  = 1 << 10
	botDodge = 1 << 5
)

// NewBot returns a bot whose choices follow from a seed.
func NewBot(seed uint64) *Bot { return &Bot{Reaction: 10, rand: fixed.Rand(seed)} }

// Input returns the bot's next input. Call it once a tick.
func (b *Bot) Input(s *State, player int) Input {
	if player < 0 || player >= len(s.fighters()) {
		return Input{}
	}
	if me := &s.Fighters[player]; len(b.plan) == 0 || me.Action == Reeling {
		b.plan = b.decide(s, me)
	}
	now := b.plan[0]
	if b.plan[0].frames--; now.frames <= 1 {
		b.plan = b.plan[1:]
	}
	return Input{Buttons: now.buttons, StickX: now.x * StickMax, StickY: now.y * StickMax}
}

func (b *Bot) chance(percent int) bool { return b.rand.IntN(100) < percent }

func (b *Bot) decide(s *State, me *Fighter) []stroke {
	home := int8(-me.Position.X.Sign())
	switch foe := s.nearestFoe(me); {
	case me.Action == Hanging && b.chance(60):
		return []stroke{{8, 0, 0, 0}, {2, 0, 0, -1}, {7, botJump, home, 0}, {3, botDodge, home, 0}, {6, 0, 0, 0}}
	case me.Action == Hanging:
		return []stroke{{8 + b.rand.IntN(20), 0, 0, 0}, {3, 0, home, 0}}
	case me.Action == Reeling:
		return []stroke{{1, 0, home, 0}}
	case !me.Grounded && me.Position.X.Abs() > LedgeX-2*HalfWidth && me.Action != Out:
		return recovery(me, home)
	case foe == nil || s.Countdown > 0 || me.Action != Free && me.Action != Arriving:
		return []stroke{{2, 0, 0, 0}}
	default:
		return b.fight(me, foe)
	}
}

func recovery(me *Fighter, home int8) []stroke {
	switch falling := me.Action == Free && me.Velocity.Y <= 0; {
	case falling && me.AirJump && me.Position.Y < 5*one:
		return []stroke{{3, botJump, home, 0}, {8, 0, home, 0}}
	case falling && me.Position.X.Abs() > LedgeX+45*one && me.Position.Y < 20*one:
		return []stroke{{3, Special, home, 0}, {20, 0, home, 0}}
	case falling && me.Position.Y < -24*one:
		return []stroke{{3, Special, home, 1}, {10, 0, home, 0}}
	}
	return []stroke{{2, 0, home, 0}}
}

func (b *Bot) fight(me, foe *Fighter) []stroke {
	gap := foe.Position.Sub(me.Position)
	across, toward := gap.X.Abs(), int8(gap.X.Sign()|1)
	pause := stroke{1 + b.rand.IntN(max(b.Reaction, 1)), 0, 0, 0}
	press := func(buttons uint16, x, y int8) []stroke { return []stroke{{3, buttons, x, y}, pause} }
	faceAndPress := func(buttons uint16) []stroke { return append([]stroke{{1, 0, toward, 0}}, press(buttons, 0, 0)...) }
	safe := (me.Position.X + fixed.Num(toward)*22*one).Abs() < LedgeX
	threat := foe.Action == Attacking && across < 28*one || foe.Shot.Life > 0 && foe.Shot.Position.Sub(me.Centre()).Len() < 35*one
	switch level := gap.Y.Abs() < 12*one; {
	case threat && me.Grounded && me.Shield > MaxShield/3 && b.chance(45):
		if across > 17*one {
			return []stroke{{14, botDodge, 0, 0}}
		}
		return []stroke{{14, botDodge, 0, 0}, {3, botDodge | Attack, 0, 0}, pause}
	case across < 12*one && gap.Y > 8*one && gap.Y < 28*one:
		return press(Attack, 0, 1)
	case across < 9*one && gap.Y < -8*one && gap.Y > -35*one && !me.Grounded:
		return press(Attack, 0, -1)
	case level && across < 16*one && foe.Action == Shielding:
		return faceAndPress(Shove)
	case level && across < 14*one && me.Grounded && foe.Damage < 70 && b.chance(50):
		return press(Attack, 0, -1)
	case level && across < 15*one && b.chance(40):
		return faceAndPress(Attack)
	case level && across < 22*one && b.chance(60):
		return press(Attack, toward, 0)
	case level && me.Grounded && across > 50*one && b.chance(15):
		return faceAndPress(Special)
	case !safe && gap.Y < 20*one && foe.Position.X.Abs() > LedgeX:
		return []stroke{pause}
	case level && me.Grounded && safe && across < 45*one && b.chance(25):
		return []stroke{{2, botJump, toward, 0}, {6, 0, toward, 0}, {3, Attack, toward, 0}, pause}
	case gap.Y > 20*one && across < 40*one && me.Velocity.Y <= 0:
		return []stroke{{7, botJump, toward, 0}, {5, 0, toward, 0}}
	case gap.Y < -20*one && across < 40*one && me.Grounded && me.Position.Y > 0:
		return []stroke{{1, 0, 0, 0}, {5, 0, 0, -1}}
	}
	return []stroke{{2 + b.rand.IntN(5), 0, toward, 0}}
}

func (s *State) nearestFoe(me *Fighter) (nearest *Fighter) {
	distance := fixed.Max
	for player := range s.fighters() {
		foe := &s.Fighters[player]
		if d := foe.Position.Sub(me.Position).Len(); foe != me && foe.Action != Out && d < distance {
			nearest, distance = foe, d
		}
	}
	return nearest
}
