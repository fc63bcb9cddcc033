//go:build !js

package fleet_test

import (
	"context"
	"errors"
	"fmt"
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
)

var win = match.Result{Scores: []float64{1, 0}}

func (r *rig) awaitRefusals(route string, n int32) {
	testenv.Eventually(r, "refusals of "+route, func() bool {
		count, ok := r.refused.Load(route)
		return ok && count.(*atomic.Int32).Load() >= n
	})
}

func (r *rig) begin() *fleet.Match {
	m := r.pair("a", "b")
	r.join("a", m.ID)
	r.join("b", m.ID)
	hosted := <-r.opened
	r.awaitAttendance(hosted)
	return hosted
}

func (r *rig) awaitAttendance(hosted *fleet.Match) {
	testenv.Eventually(r, "attendance", func() bool {
		info := hosted.Info()
		return info.State == match.Playing && info.ArriveBy.IsZero()
	})
}

// next runs another process of the game server until the test ends.
func (r *rig) next(dir string) {
	server := must(host.Listen(r.Context(), "localhost:0", host.Config{Log: quiet}))
	ended := make(chan error)
	go func() {
		ended <- fleet.Serve(r.Context(), server, fleet.Config{Matchmaker: *r.service.ServerClient("next"), Open: r.open, ResultDir: dir, Log: quiet})
	}()
	r.Cleanup(func() { <-ended })
}

func awaitFiles(t *testing.T, dir, want string) {
	t.Helper()
	testenv.Eventually(t, "the files to be "+want, func() bool {
		var names []string
		for _, entry := range must(os.ReadDir(dir)) {
			names = append(names, entry.Name())
		}
		return strings.Join(names, " ") == want
	})
}

func TestAResultOutlastsARefusedCredential(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, func(c *fleet.Config) { c.ResultDir = dir })
	hosted := r.begin()
	r.refusal.Store(new(match.ErrUnauthorized))
	hosted.Report(win)
	r.awaitRefusals("result", 2)
	r.awaitRefusals("s", 2)
	awaitFiles(t, dir, hosted.Info().ID+".result.json")
	r.refusal.Store(nil)
	r.endsAs(hosted.Info().ID, match.Finished)
	if err := <-r.ended; !errors.Is(err, match.ErrUnauthorized) {
		t.Errorf("the server ended with %v", err)
	}
	awaitFiles(t, dir, "")
}

func TestTheNextProcessDeliversASavedResult(t *testing.T) {
	for _, nextID := range []string{"s", "another"} {
		t.Run(nextID, func(t *testing.T) {
			dir := t.TempDir()
			r := newRig(t, func(c *fleet.Config) { c.ResultDir = dir })
			hosted := r.begin()
			id := hosted.Info().ID
			// The first server is cut off for good, and is stuck on a roster when the game ends.
			r.refusal.Store(new(match.ErrUnavailable))
			hosted.SetBackfill(true)
			r.awaitRefusals("roster", 1)
			hosted.Report(win)
			awaitFiles(t, dir, id+".result.json")
			const format = `{"server":"s","match":"%s","result":{"scores":[1,0]}}`
			if saved := string(must(os.ReadFile(filepath.Join(dir, id+".result.json")))); saved != fmt.Sprintf(format, id) {
				t.Errorf("the file holds %s", saved)
			}
			for name, text := range map[string]string{"cut": `{"serv`, "unknown": fmt.Sprintf(format, "unknown")} {
				must(0, os.WriteFile(filepath.Join(dir, name+".result.json"), []byte(text), 0o600))
			}

			next := func(ctx context.Context, api match.ServerClient) error {
				server := must(host.Listen(ctx, "localhost:0", host.Config{Log: quiet}))
				return fleet.Serve(ctx, server, fleet.Config{Matchmaker: api, Open: r.open, ResultDir: dir, Heartbeat: 20 * time.Millisecond, Log: quiet})
			}
			if err := next(t.Context(), match.ServerClient{URL: "no scheme"}); !errors.Is(err, match.ErrInvalid) {
				t.Errorf("a server with a bad URL ended with %v", err)
			}
			ctx, stop := context.WithCancel(t.Context())
			ended := make(chan error, 1)
			go func() { ended <- next(ctx, *r.service.ServerClient(nextID)) }()
			awaitFiles(t, dir, "cut.result.json unknown.result.json.refused")
			stop()
			r.endsAs(id, match.Finished)
			if err, events := <-ended, r.service.Stats().Events; err != nil || events["match_abandoned"] > 0 {
				t.Errorf("the server ended with %v, after %v", err, events)
			}
			r.refusal.Store(nil)
			r.drain()
			if err := <-r.ended; err != nil {
				t.Errorf("the first server, heard again, ended with %v", err)
			}
		})
	}
}

func TestAResultDirThatCannotBeUsedStopsTheServerAtOnce(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(file, nil, 0o600))
	if err := <-newRig(t, func(c *fleet.Config) { c.ResultDir = file }).ended; err == nil || !strings.Contains(err.Error(), "ResultDir") {
		t.Errorf("got %v", err)
	}
}

func TestAResultIsKeptByDefault(t *testing.T) {
	for name, hasHome := range map[string]bool{"in the home": true, "with no home": false} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Chdir(t.TempDir())
			for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
				t.Setenv(variable, map[bool]string{true: home}[hasHome])
			}
			pattern := "tickwire-results/*/*.result.json"
			if hasHome {
				pattern = filepath.Join(must(os.UserConfigDir()), "tickwire/results/*/*.result.json")
			}
			r := newRig(t, func(c *fleet.Config) { c.ResultDir = "" })
			hosted := r.begin()
			r.refusal.Store(new(match.ErrUnavailable)) // for good, as if the server had died
			hosted.Report(win)
			testenv.Eventually(t, "the file", func() bool { return len(must(filepath.Glob(pattern))) == 1 })
			r.next("")
			r.endsAs(hosted.Info().ID, match.Finished)
		})
	}
}

func TestAResultIsSavedOnceTheDiskAllows(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "results")
	r := newRig(t, func(c *fleet.Config) { c.ResultDir = dir })
	hosted := r.begin()
	must(0, os.Remove(dir))
	r.refusal.Store(new(match.ErrUnavailable))
	hosted.Report(win)
	r.awaitRefusals("result", 1)
	must(0, os.Mkdir(dir, 0o700))
	awaitFiles(t, dir, hosted.Info().ID+".result.json")
}

// The golden file was written by the first release. Never write it again: add another.
func TestAGoldenResultIsDeliveredHoweverItWasSaved(t *testing.T) {
	golden := must(filepath.Glob("testdata/version1/*"))[0]
	id, _, _ := strings.Cut(filepath.Base(golden), ".")
	for form, content := range testenv.SavedForms(string(must(os.ReadFile(golden))) + "\n") {
		dir, sent := t.TempDir(), ""
		must(0, os.WriteFile(filepath.Join(dir, filepath.Base(golden)), []byte(content), 0o600))
		ctx, stop := context.WithCancel(t.Context())
		api := match.ServerClient{Transport: func(_ context.Context, call match.Call) (int, io.ReadCloser, error) {
			if path.Base(call.URL) == "result" {
				sent = call.URL + " " + string(call.Body)
			}
			return 200, io.NopCloser(strings.NewReader("{}")), nil
		}}
		ended := make(chan error)
		go func() {
			ended <- fleet.Serve(ctx, must(host.Listen(ctx, "localhost:0", host.Config{Log: quiet})), fleet.Config{
				Matchmaker: api, ResultDir: dir, Log: quiet, Open: func(*fleet.Match) (*tickwire.Room, error) { return nil, io.EOF },
			})
		}()
		awaitFiles(t, dir, "")
		stop()
		want := "/v1/servers/s/matches/" + id + `/result {"scores":[2.5,1],"details":{"map":"Zoë's \u003ccaves\u003e"}}`
		if err := <-ended; err != nil || sent != want {
			t.Errorf("%s: sent %s, and ended with %v", form, sent, err)
		}
	}
}
