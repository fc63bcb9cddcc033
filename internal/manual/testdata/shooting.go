package p

type (
	Shot   struct{ X, Y, Angle float32 }
	Rocket struct{ X, Y, Angle float32 }
	Blast  struct{ X, Y float32 }
)

const radius = 1

var (
	Shots   = tickwire.Effect[Shot](Game, "")
	Blasts  = tickwire.Effect[Blast](Game, "")
	Rockets = tickwire.Entity[Rocket](Game, "")
)

func (Player) At() ray.Vec2                           { panic(0) }
func heading(float32) ray.Vec2                        { panic(0) }
func distanceToWall(*tickwire.Step, ray.Ray2) float64 { panic(0) }
func advance(*Rocket, float32)                        {}
func hitsWall(*tickwire.Step, *Rocket) bool           { panic(0) }
func hitsPlayer(*tickwire.Step, *Rocket) bool         { panic(0) }
