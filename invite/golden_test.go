package invite_test

import (
	"os"
	"testing"

	"github.com/tickwire/tickwire/invite"
)

func TestTheGoldenIdentityIsTheSameKey(t *testing.T) {
	text, err := os.ReadFile("testdata/identity-v1.golden")
	if err != nil {
		t.Fatal(err)
	}
	var got, want invite.Identity
	for i := range want {
		want[i] = byte(224 + i)
	}
	if err := got.UnmarshalText(text); err != nil || got != want {
		t.Errorf("read %x, %v", got[:], err)
	}
}
