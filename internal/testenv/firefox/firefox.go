//go:build !js

// Package firefox drives a real Firefox from tests, over WebDriver BiDi.
package firefox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/tickwire/tickwire/internal/testenv"
)

type object = map[string]any

var listening = regexp.MustCompile(`WebDriver BiDi listening on (ws://\S+)\s`)

// Browser is a running Firefox.
type Browser struct {
	t      testing.TB
	socket *websocket.Conn

	mu     sync.Mutex // one command is under way at a time
	lastID int
}

// Launch starts a headless browser, which reaches only loopback, until the test ends. The
// browser is $TICKWIRE_FIREFOX, or else is found on the PATH. It is not started in short mode.
func Launch(t testing.TB) *Browser {
	t.Helper()
	if testing.Short() {
		t.Skip("no browser in short mode")
	}
	names := []string{"firefox-esr", "firefox"}
	if chosen := os.Getenv("TICKWIRE_FIREFOX"); chosen != "" {
		names = []string{chosen}
	}
	program := testenv.Program(t, names...)
	profile := newProfile(t)
	var output testenv.Output
	process := exec.Command(program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	process.Env = append(os.Environ(), "HOME="+profile, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_DISABLE_NONLOCAL_CONNECTIONS=1")
	process.Stdout, process.Stderr = &output, &output
	process.WaitDelay = 10 * time.Second // for its children, which share the output and end with it
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
		if t.Failed() {
			t.Logf("Firefox wrote:\n%s", output.String())
		}
	})
	testenv.Eventually(t, "Firefox listens", func() bool { return listening.MatchString(output.String()) })
	socket, _, err := websocket.Dial(t.Context(), listening.FindStringSubmatch(output.String())[1]+"/session", nil) //nolint:bodyclose // the library does
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })
	b := &Browser{t: t, socket: socket}
	b.must("session.new", object{"capabilities": object{}})
	return b
}

// result holds the fields that are read of any command's result.
type result struct {
	Context          string
	Result           struct{ Value string }
	ExceptionDetails struct{ Text string }
}

func (b *Browser) call(method string, params object) (result, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	b.lastID++
	if err := wsjson.Write(ctx, b.socket, object{"id": b.lastID, "method": method, "params": params}); err != nil {
		return result{}, err
	}
	// No event is subscribed to, so the next message is the answer.
	var answer struct {
		Error, Message string
		Result         result
	}
	if err := wsjson.Read(ctx, b.socket, &answer); err != nil {
		return result{}, err
	}
	if failure := cmp.Or(answer.Message, answer.Error, answer.Result.ExceptionDetails.Text); failure != "" {
		return result{}, errors.New(failure)
	}
	return answer.Result, nil
}

func (b *Browser) must(method string, params object) result {
	b.t.Helper()
	answer, err := b.call(method, params)
	if err != nil {
		b.t.Fatalf("in Firefox, %s: %v", method, err)
	}
	return answer
}

// Tab is one page.
type Tab struct {
	browser *Browser
	id      string
}

// Open loads a page in a window of its own, so that all stay visible.
func (b *Browser) Open(url string) *Tab {
	b.t.Helper()
	id := b.must("browsingContext.create", object{"type": "window"}).Context
	b.must("browsingContext.navigate", object{"context": id, "url": url, "wait": "complete"})
	return &Tab{b, id}
}

// Press holds a key down for a moment.
func (tab *Tab) Press(key string) {
	tab.browser.t.Helper()
	steps := []object{{"type": "keyDown", "value": key}, {"type": "pause", "duration": 50}, {"type": "keyUp", "value": key}}
	keyboard := object{"type": "key", "id": "keyboard", "actions": steps}
	tab.browser.must("input.performActions", object{"context": tab.id, "actions": []object{keyboard}})
}

func (tab *Tab) evaluate(expression string, value any) error {
	answer, err := tab.browser.call("script.evaluate", object{
		"expression": fmt.Sprintf("JSON.stringify(%s)", expression), "target": object{"context": tab.id}, "awaitPromise": false,
	})
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(answer.Result.Value), value)
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](tab *Tab, expression string) (value T) {
	tab.browser.t.Helper()
	if err := tab.evaluate(expression, &value); err != nil {
		tab.browser.t.Fatalf("in Firefox, %s: %v", expression, err)
	}
	return value
}

// WaitFor polls until a JavaScript expression is truthy. An exception counts as false.
func (tab *Tab) WaitFor(expression string) {
	tab.browser.t.Helper()
	var err error
	for deadline := time.Now().Add(testenv.Patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var truthy bool
		err = tab.evaluate("Boolean("+expression+")", &truthy)
		if truthy {
			return
		}
	}
	tab.browser.t.Fatalf("gave up waiting for %s (last error: %v)", expression, err)
}
