package member_test

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/route"
	"github.com/tickwire/tickwire/internal/route/member"
)

// void is a network on which nothing arrives.
type void struct{ now time.Duration }

func (v *void) Now() time.Duration          { return v.now }
func (v *void) Transmit(route.Addr, []byte) {}
func (v *void) Redial(route.Addr)           {}
func (v *void) Wake()                       {}

func Example() {
	var network void
	m := member.New(route.Config{}, &network)
	m.With(func(now time.Duration, node *route.Node) { node.Start(now, [][]route.Addr{{{Conn: 1}}}) })
	for wake, alive := m.Advance(); alive; wake, alive = m.Advance() {
		network.now = wake
	}
	ev, _ := m.Poll()
	fmt.Println(network.now, ev.Goodbye.Reason)
	// Output: 10s no answer
}
