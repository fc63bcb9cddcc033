package p

type Unit struct{}

var name string

func placeArmies(any, string, int) {}
func obey(any, int, any)           {}
func advance(any)                  {}
