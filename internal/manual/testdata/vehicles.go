package p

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

	beam ray.Ray3
	car  Car

	driversSeat ray.Vec3
)
