package invite_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/tickwire/tickwire/invite"
)

func Example() {
	code := invite.NewCode()

	// A friend types it in, carelessly.
	typed, err := invite.ParseCode(strings.ToLower(strings.ReplaceAll(code.String(), "-", " ")))
	fmt.Println(typed == code, err)

	// A back end that shares a key with the relay adds a ticket.
	var key [32]byte
	invitation := invite.Invitation{
		Code:   code,
		Ticket: invite.NewTicket(key, code, time.Now().Add(time.Hour)),
		Relay:  "relay.example.com:7778",
	}
	fmt.Println(invitation.Ticket.For(code))
	// Output:
	// true <nil>
	// true
}
