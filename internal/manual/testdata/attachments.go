package p

type Boat struct{ X, Y float32 }

var Boats = tickwire.Entity[Boat](Game, "")

func inReach(any, Boat) bool           { panic(0) }
func drawAt(float32, float32, float32) {}

type (
	Soldier struct {
		Pos   ray.Vec3
		Car   tickwire.ID
		Place uint8
	}
	Car struct {
		Pos    ray.Vec3
		Turn   [4]float64
		Driver tickwire.ID
	}
)

var (
	Soldiers = tickwire.Entity[Soldier](Game, "")
	Cars     = tickwire.Entity[Car](Game, "")

	driversSeat ray.Vec3
)
