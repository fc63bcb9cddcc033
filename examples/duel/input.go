package duel

import "github.com/tickwire/tickwire/fixed"

// Input is a controller with two sticks and an analogue trigger. Up is positive.
// The second stick attacks in the direction that it is flicked.
type Input struct {
	Buttons uint16 `wire:"name=buttons,button"`
	StickX  int8   `wire:"name=stick_x,range=-80..80"`
	StickY  int8   `wire:"name=stick_y,range=-80..80"`
	CStickX int8   `wire:"name=cstick_x,range=-80..80"`
	CStickY int8   `wire:"name=cstick_y,range=-80..80"`
	Trigger uint8  `wire:"name=trigger,range=0..140"`
}

// The bits of Input.Buttons. Jump and Dodge are two buttons each, and either will do.
const (
	Shove   uint16 = 1 << 4
	Dodge   uint16 = 1<<5 | 1<<6
	Attack  uint16 = 1 << 8
	Special uint16 = 1 << 9
	Jump    uint16 = 1<<10 | 1<<11
)

// The ends of an Input's ranges.
const (
	StickMax   = 80
	TriggerMax = 140

	deadZone = 20
	tilted   = 45
)

// direction is a stick's nearest of four ways, or none.
type direction struct{ x, y int8 }

func directionOf(x, y int8) direction {
	across, up := max(int(x), -int(x)), max(int(y), -int(y))
	switch {
	case max(across, up) < tilted:
		return direction{}
	case across >= up:
		return direction{x: x / int8(across)}
	}
	return direction{y: y / int8(up)}
}

// controls is an input as the rules read it.
type controls struct {
	held, pressed uint16
	stick         fixed.Vec2 // each axis from -1 to 1
	way           direction
	flicked       bool      // the stick has just turned that way
	smash         direction // the second stick, on the frame that it is flicked
}

func readControls(in, last Input) controls {
	c := controls{held: in.held(), pressed: in.held() &^ last.held(), way: directionOf(in.StickX, in.StickY)}
	c.stick = fixed.Vec2{X: axis(in.StickX), Y: axis(in.StickY)}
	c.flicked = c.way != directionOf(last.StickX, last.StickY)
	if smash := directionOf(in.CStickX, in.CStickY); smash != directionOf(last.CStickX, last.CStickY) {
		c.smash = smash
	}
	return c
}

func (in Input) held() uint16 {
	if in.Trigger > TriggerMax/2 {
		return in.Buttons | Dodge
	}
	return in.Buttons
}

func axis(v int8) fixed.Num {
	if -deadZone < v && v < deadZone {
		return 0
	}
	return fixed.Ratio(int(v), StickMax)
}
