package p

type (
	Ship struct{}
	Hand struct{ cards uint64 }
)

const mapSize = 1
