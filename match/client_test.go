//go:build !js

package match_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
)

// scripted answers each call with the next "STATUS body", or fails for "".
func scripted(calls *int, answers ...string) *match.Client {
	return &match.Client{Transport: func(context.Context, match.Call) (int, io.ReadCloser, error) {
		answer := answers[min(*calls, len(answers)-1)]
		*calls++
		var status int
		if _, err := fmt.Sscanf(answer, "%3d", &status); err != nil {
			return 0, nil, io.ErrUnexpectedEOF
		}
		return status, io.NopCloser(strings.NewReader(answer[4:])), nil
	}}
}

func TestOnlyCallsThatAreSafeToRepeatAreRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		if _, err := scripted(&calls, "", "502 <html>", `200 {"id":`, "200 {}").Queue(t.Context(), match.Request{}); err != nil || calls != 4 {
			t.Errorf("Queue: %v after %d calls", err, calls)
		}
		calls = 0
		if err := scripted(&calls, "", "200 {}").StartLobby(t.Context()); !match.Temporary(err) || calls != 1 {
			t.Errorf("StartLobby: %v after %d calls", err, calls)
		}
		calls = 0
		if _, err := scripted(&calls, "404 a proxy's page").Match(t.Context(), "m"); errors.Is(err, match.ErrNotFound) {
			t.Error("a proxy's 404 passed for a match that does not exist")
		}
	})
}

func TestWatchReconnectsAndRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const kicked = "200 data: {\"notice\":\"kicked\"}\n\n"
		calls, start := 0, time.Now()
		var got []string
		for status, err := range scripted(&calls, kicked, "", "200 ", kicked+"data: {}\r\n\r\ndata: {\"not", `401 {"code":"unauthorized"}`).Watch(t.Context()) {
			got = append(got, fmt.Sprint(status.Notice, "/", errors.Is(err, match.ErrUnauthorized)))
		}
		if !slices.Equal(got, []string{"kicked/false", "/false", "/true"}) || time.Since(start) < 300*time.Millisecond {
			t.Errorf("got %v in %v", got, time.Since(start))
		}
	})
}

func TestMeasurePings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := true
		c := &match.Client{Token: "secret", Transport: func(ctx context.Context, call match.Call) (int, io.ReadCloser, error) {
			switch {
			case call.URL == "/v1/info":
			case call.Bearer != "":
				t.Error("the login was sent to a region")
			case call.URL == "silent":
				<-ctx.Done()
				return 0, nil, ctx.Err()
			case first:
				first = false
				time.Sleep(90 * time.Millisecond)
			default:
				time.Sleep(30 * time.Millisecond)
			}
			return 200, io.NopCloser(strings.NewReader(`{"regions":[{"name":"eu","ping_url":"near"},{"name":"us","ping_url":"silent"},{"name":"none"}]}`)), nil
		}}
		if pings, err := c.MeasurePings(t.Context()); err != nil || fmt.Sprint(pings) != "map[eu:30]" {
			t.Errorf("got %v, %v", pings, err)
		}
	})
}

func TestARefusalCrossesHTTP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprintf(`{"code":"busy","message":"%s %s"}`, r.URL.Path, r.Header.Get("Authorization")), http.StatusConflict)
	}))
	defer server.Close()
	err := (&match.Client{URL: server.URL + "/play/", Token: "t"}).Cancel(t.Context())
	if !errors.Is(err, match.ErrBusy) || !strings.Contains(err.Error(), "/play/v1/me/ticket Bearer t") {
		t.Error(err)
	}
}

func TestTheBrowserClientLinksNoHTTPStack(t *testing.T) {
	testenv.DependOnSource(t)
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm")
	output, err := list.Output()
	if packages := strings.Fields(string(output)); err != nil || !slices.Contains(packages, "syscall/js") || slices.Contains(packages, "net/http") {
		t.Errorf("%v: %v", err, packages)
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add(`{"grant":{"endpoints":[{"token":"AA=="}]},"invitation":{"code":"x","ticket":"y"}}`)
	f.Add("data: {\"match\":{\"teams\":[[{\"id\":\"a\"}]]}}\n\n")
	f.Fuzz(func(t *testing.T, answer string) {
		synctest.Test(t, func(t *testing.T) {
			const refusal = `403 {"code":"forbidden"}`
			_, _ = scripted(new(0), "200 "+answer, refusal).Access(t.Context(), "m")
			if m, err := scripted(new(0), "200 "+answer, refusal).Wait(t.Context()); err == nil {
				m.Find("a")
			}
		})
	})
}

func TestPingsThatAllFailAreAnError(t *testing.T) {
	pings, err := scripted(new(0), `200 {"regions":[{"name":"eu","ping_url":"u"}]}`, "").MeasurePings(t.Context())
	if !errors.Is(err, match.ErrUnavailable) || !strings.Contains(err.Error(), `"eu"`) {
		t.Errorf("got %v, %v", pings, err)
	}
}

func TestACredentialMayComeStraightFromAFile(t *testing.T) {
	for form, content := range testenv.SavedForms("PRIVATE\n") {
		var sent string
		server := match.ServerClient{Credential: content, Transport: func(_ context.Context, call match.Call) (int, io.ReadCloser, error) {
			sent = call.Bearer
			return 200, io.NopCloser(strings.NewReader("{}")), nil
		}}
		err := server.Deregister(t.Context())
		explained := errors.Is(err, match.ErrInvalid) && strings.Contains(err.Error(), "UTF-8")
		if sent != "PRIVATE" && !explained {
			t.Errorf("%s: sent %q, and got %v", form, sent, err)
		}
	}
}
