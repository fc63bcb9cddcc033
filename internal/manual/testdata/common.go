package p

// The names that any page's Go may use without declaring them. This folder's files need no
// imports, and a page's own file takes precedence.

type (
	Controls struct {
		X, Y, Aim    float32
		Fire, Launch bool
	}
	Player struct {
		X, Y         float32
		Name         string
		Ammo, Health uint8
		Level        uint8
	}
	State struct{}
	Input struct{}
)

var (
	Game    = tickwire.NewGame("")
	Pad     = tickwire.Input[Controls](Game, "")
	Players = tickwire.Entity[Player](Game, "")

	ctx     context.Context
	err     error
	t       *testing.T
	w       http.ResponseWriter
	r       *http.Request
	mux     *http.ServeMux
	now     time.Duration
	room    *tickwire.Room
	client  *tickwire.Client
	s       *tickwire.Step
	server  *host.Server
	world   *sim.World
	game    rollback.Game[State, Input]
	session *rollback.Session[State, Input]
)

func draw(...any) {}
