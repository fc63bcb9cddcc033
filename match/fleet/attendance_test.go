//go:build !js

package fleet_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/fleet"
	"github.com/tickwire/tickwire/match/matchmaker"
)

// waitAlone has "a" in a match that "ghost" never comes to. The matchmaker hears no attendance
// until release is called, so that a slow machine cannot make "a" late too.
func waitAlone(t *testing.T) (r *rig, hosted *fleet.Match, connection chan error, release func()) {
	var released atomic.Bool
	r = newRigOf(t, matchmaker.Mode{Name: "duel", ArrivalTime: time.Second}, func(c *fleet.Config) {
		direct := c.Matchmaker.Transport
		c.Matchmaker.Transport = func(ctx context.Context, call match.Call) (int, io.ReadCloser, error) {
			// One that names "a" was taken before they came.
			if path.Base(call.URL) == "attendance" && (!released.Load() || bytes.Contains(call.Body, []byte(`"a"`))) {
				return 0, nil, io.ErrUnexpectedEOF
			}
			return direct(ctx, call)
		}
	})
	m := r.pair("ghost", "a")
	return r, <-r.opened, r.join("a", m.ID), func() { released.Store(true) }
}

func (r *rig) neverBegan(id string) {
	r.Helper()
	testenv.Eventually(r, "the room to close", func() bool { return len(r.server.Rooms()) == 0 })
	m := must(r.as("a").WaitEnd(r.Context(), id))
	if games := must(r.as("a").Standing(r.Context(), "", "")).Games; !m.NeverBegan || games != 0 {
		r.Errorf("a has %d rated games after %+v", games, m)
	}
}

func TestAPlayerWhoNeverComesCostsTheOtherNothing(t *testing.T) {
	r, hosted, connection, release := waitAlone(t)
	release()
	if why := <-connection; !errors.Is(why, tickwire.ErrShutdown) || !strings.Contains(why.Error(), "never arrived") {
		t.Errorf("the connection ended with %v", why)
	}
	r.neverBegan(hosted.Info().ID)
	if status := must(r.as("a").Status(t.Context())); status.Ticket == nil || status.Ticket.Since.After(hosted.Info().Created) {
		t.Errorf("a's status is %+v", status)
	}
	if _, err := r.as("ghost").Queue(t.Context(), match.Request{}); !errors.Is(err, match.ErrCooldown) {
		t.Errorf("the ghost queued again with %v", err)
	}
}

func TestGivingUpOnAnAbsentOpponentIsNoLoss(t *testing.T) {
	r, hosted, _, release := waitAlone(t)
	must(0, r.as("a").Leave(t.Context(), hosted.Info().ID))
	hosted.Report(win)
	release()
	r.neverBegan(hosted.Info().ID)
	must(r.as("a").Queue(t.Context(), match.Request{}))
	if _, err := r.as("ghost").Queue(t.Context(), match.Request{}); !errors.Is(err, match.ErrCooldown) {
		t.Errorf("the ghost queued again with %v", err)
	}
}

func TestQuittingBeforeTheOpponentConnectsIsNoDodge(t *testing.T) {
	r := newRig(t, nil)
	m := r.pair("b", "a")
	connection := r.join("b", m.ID)
	must(0, r.as("b").Leave(t.Context(), m.ID))
	(<-r.opened).Report(win)
	<-connection
	// The room may close as soon as it has seen this player.
	if client, err := dialer.Dial(t.Context(), game, host.SourceFunc(r.as("a").Grants(m.ID))); err == nil {
		defer client.Close()
	}
	if m = must(r.as("a").WaitEnd(t.Context(), m.ID)); m.Teams[0][0].Change != 16 {
		t.Errorf("the match is %+v", m)
	}
}

func TestASavedResultRemembersWhoNeverCame(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, func(c *fleet.Config) { c.ResultDir = dir })
	m := r.pair("ghost", "a")
	r.join("a", m.ID)
	(<-r.opened).Report(win)
	name := m.ID + ".result.json"
	awaitFiles(t, dir, name)
	moved := t.TempDir()
	must(0, os.Rename(filepath.Join(dir, name), filepath.Join(moved, name)))
	r.next(moved)
	awaitFiles(t, moved, "")
	if m = must(r.as("a").Match(t.Context(), m.ID)); !m.NeverBegan || m.Result != nil {
		t.Errorf("the match is %+v", m)
	}
}
