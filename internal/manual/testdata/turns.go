package p

const notYourTurn = 1

func makeMove(*tickwire.Peer, any) {}

var clock *tickwire.Timer

func loseTurn() {}

type Table struct {
	Turn     tickwire.ID
	Number   uint32
	Deadline uint64
}

var Board = tickwire.Single[Table](Game, "")
