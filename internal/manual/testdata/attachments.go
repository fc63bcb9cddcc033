package p

type Boat struct{ X, Y float32 }

var Boats = tickwire.Entity[Boat](Game, "")

func inReach(*Sailor, Boat) bool       { panic(0) }
func drawAt(float32, float32, float32) {}
