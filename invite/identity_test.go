package invite_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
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

func TestAnIdentityFileIsMadeOnceAndNeverReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my game", "identity")
	id, err := invite.LoadIdentity(path)
	if err != nil || id.IsZero() {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
	saved, _ := os.ReadFile(path)
	for name, file := range testenv.SavedForms(string(saved)) {
		_ = os.WriteFile(path, []byte(file), 0o600)
		if again, err := invite.LoadIdentity(path); err != nil || again != id {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, damaged := range []string{"", string(saved[:20])} {
		_ = os.WriteFile(path, []byte(damaged), 0o600)
		_, err := invite.LoadIdentity(path)
		if left, _ := os.ReadFile(path); !errors.Is(err, invite.ErrBadIdentity) || !strings.Contains(err.Error(), path) || string(left) != damaged {
			t.Errorf("%q gave %v, and became %q", damaged, err, left)
		}
	}
}

func TestGamesThatStartTogetherAgreeOnAnIdentity(t *testing.T) {
	path := filepath.Join(t.TempDir(), "identity")
	loaded := make(chan invite.Identity)
	for range 8 {
		go func() {
			id, err := invite.LoadIdentity(path)
			if err != nil {
				t.Error(err)
			}
			loaded <- id
		}()
	}
	first := <-loaded
	for range 7 {
		if <-loaded != first {
			t.Error("they differ")
		}
	}
}
