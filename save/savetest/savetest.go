// Package savetest checks that a [save.Store] keeps its promises.
package savetest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/save"
)

// TB is the part of testing.TB that Run needs.
type TB interface {
	Helper()
	Errorf(format string, args ...any)
}

// Run tries an empty store, and reports each promise that it breaks.
func Run(t TB, store save.Store) {
	t.Helper()
	names := []string{"", "Room", "room", "../up", "con", "a\nb\x00'; --", "комната", strings.Repeat("long", 60)}
	for _, name := range names {
		checker{t, store, name}.claims()
	}
	for _, name := range names {
		checker{t, store, name}.expect("beside the other names", "["+name+".]")
	}
}

type checker struct {
	TB
	store save.Store
	room  string
}

func (c checker) must(what string, err, want error) {
	if !errors.Is(err, want) {
		c.Errorf("room %q, %s: got the error %v, want %v", c.room, what, err, want)
	}
}

func (c checker) expect(when, want string) {
	records, err := c.store.Read(context.Background(), c.room)
	if got := fmt.Sprintf("%s", records); got != want || (want == "[]") != errors.Is(err, fs.ErrNotExist) {
		c.Errorf("room %q, %s: got %q and the error %v, want %q", c.room, when, got, err, want)
	}
}

func (c checker) expectClaimed(want bool) {
	names, err := c.store.Claimed(context.Background())
	if err != nil || slices.Contains(names, c.room) != want {
		c.Errorf("room %q: the claimed rooms are %q, with the error %v", c.room, names, err)
	}
}

func (c checker) claims() {
	ctx := context.Background()
	claim := func() save.Claim {
		claim, err := c.store.Claim(ctx, c.room)
		if err != nil {
			panic(fmt.Sprintf("savetest: claiming room %q: %v", c.room, err))
		}
		return claim
	}
	c.expect("at first", "[]")
	first := claim()
	c.must("a first record", first.Replace(ctx, []byte("a")), nil)
	c.must("an append", first.Append(ctx, []byte("b")), nil)
	c.must("a write under a claim", c.store.Write(ctx, c.room, []byte("x")), save.ErrClaimed)
	c.expectClaimed(true)

	second := claim()
	for _, err := range []error{first.Append(ctx, []byte("x")), first.Replace(ctx, []byte("x")), first.Release(ctx), first.Delete(ctx)} {
		c.must("a void claim", err, save.ErrClaimed)
	}
	c.expect("after a second claim", "[a b]")
	c.must("a replacement", second.Replace(ctx, []byte("c")), nil)
	c.must("a release", second.Release(ctx), nil)
	c.must("a released claim", second.Append(ctx, []byte("x")), save.ErrClaimed)
	c.expect("after a release", "[c]")
	c.expectClaimed(false)

	c.must("a delete", claim().Delete(ctx), nil)
	c.expect("after a delete", "[]")
	c.expectClaimed(false)
	again := claim()
	c.must("a claim from before the delete", first.Replace(ctx, []byte("x")), save.ErrClaimed)
	c.must("a release with no record", again.Release(ctx), nil)
	c.must("a write", c.store.Write(ctx, c.room, []byte("old")), nil)
	c.must("a second write", c.store.Write(ctx, c.room, []byte(c.room+".")), nil)
}
