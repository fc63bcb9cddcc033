package invite_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tickwire/tickwire/invite"
)

func TestAnIdentityIsSavedButNotPrinted(t *testing.T) {
	for _, id := range []invite.Identity{invite.NewIdentity(), {}} {
		text, _ := id.MarshalText()
		back := invite.NewIdentity()
		if err := back.UnmarshalText(append(text, '\n')); err != nil || back != id {
			t.Errorf("%q did not read back: %v", text, err)
		}
		if got := fmt.Sprint(id); got != "(identity)" {
			t.Error(got)
		}
	}
	if err := new(invite.Identity).UnmarshalText([]byte("c2hvcnQ")); !errors.Is(err, invite.ErrBadIdentity) {
		t.Error(err)
	}
}
