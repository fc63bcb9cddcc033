package p

var (
	Tiles = tickwire.Grid[uint8](Game, "", 1, 1)
	x, y  int
)
