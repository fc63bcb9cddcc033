package p

type (
	Crate struct{}
	Index struct{}
)

var Crates = tickwire.Entity[Crate](Game, "")

func (*Index) Rebuild(any)                {}
func newIndex() *Index                    { panic(0) }
func steer(*tickwire.Step, *Index)        {}
func solid(*tickwire.Step, int, int) bool { panic(0) }
