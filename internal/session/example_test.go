package session_test

import (
	"errors"
	"fmt"
	"time"

	"github.com/tickwire/tickwire/internal/session"
	"github.com/tickwire/tickwire/token"
)

// offline is a driver with no way out.
type offline struct{}

func (offline) Fetch()                                   { fmt.Println("fetching a grant") }
func (offline) Dial(session.PathID, token.Endpoint) bool { return false }
func (offline) Write(session.PathID, []byte)             {}
func (offline) Hangup(session.PathID)                    {}

// A dialer asks its driver for things, and the driver answers later.
func Example() {
	dialer := session.NewDialer(session.DialerConfig{Now: func() time.Duration { return 0 }, Network: offline{}})
	dialer.Advance()
	dialer.Granted(token.Grant{}, errors.New("the back end is down"))
	event, _ := dialer.Poll()
	fmt.Println(event.Goodbye)
	// Output:
	// fetching a grant
	// could not get a grant: the back end is down
}
