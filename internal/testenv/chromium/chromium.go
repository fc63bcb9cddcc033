//go:build !js

// Package chromium drives a real browser from tests.
package chromium

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv"
)

// unusedFeatures are the two that the driver turns off, and those that start a process to draw
// parts of a window that nobody sees.
const unusedFeatures = "Translate,BlinkGenPropertyTrees,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup," +
	"InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI,SpareRendererForSitePerProcess"

// Options changes how the browser starts.
type Options struct {
	// Throttle slows a hidden tab's timers, as a player's browser does. The driver's
	// default flags prevent that.
	Throttle bool
	// Flags are further command-line switches, without their dashes.
	Flags map[string]any
}

// Tab is one page. Its context runs chromedp actions that the methods do not cover.
type Tab struct {
	Context context.Context
	t       testing.TB
	console testenv.Output
}

// Launch starts a headless browser until the test ends, and returns its first tab. The
// browser is $TICKWIRE_CHROMIUM, or else is found on the PATH. It is not started in
// short mode.
func Launch(t testing.TB, options Options) *Tab {
	t.Helper()
	if testing.Short() {
		t.Skip("no browser in short mode")
	}
	names := []string{"chromium", "chromium-browser", "google-chrome", "chrome"}
	if chosen := os.Getenv("TICKWIRE_CHROMIUM"); chosen != "" {
		names = []string{chosen}
	}
	flags := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(testenv.Program(t, names...)),
		chromedp.WindowSize(1280, 800),
		chromedp.WSURLReadTimeout(testenv.Patience),
		chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-features", unusedFeatures),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it cannot start as root otherwise
	)
	if options.Throttle {
		for _, name := range []string{"disable-background-timer-throttling", "disable-backgrounding-occluded-windows", "disable-renderer-backgrounding"} {
			flags = append(flags, chromedp.Flag(name, false))
		}
	}
	for name, value := range options.Flags {
		flags = append(flags, chromedp.Flag(name, value))
	}
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), flags...)
	t.Cleanup(cancel)
	return open(t, ctx)
}

// NewWindow opens a tab in a window of its own, so that both stay visible.
func (tab *Tab) NewWindow() *Tab { return open(tab.t, tab.Context) }

// NewTab opens a tab in the first window, which hides the tab that was in front there.
func (tab *Tab) NewTab() *Tab { return open(tab.t, tab.Context, chromedp.WithNewWindow(false)) }

func open(t testing.TB, parent context.Context, options ...chromedp.ContextOption) *Tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(parent, options...)
	tab := &Tab{Context: ctx, t: t}
	t.Cleanup(func() {
		cancel()
		if text := tab.Console(); t.Failed() && text != "" {
			t.Logf("the browser's console:\n%s", text)
		}
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting the browser: %v", err)
	}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			_, _ = tab.console.Write([]byte(string(message.Type) + ": " + message.Text + "\n"))
		}
	}()
	return tab
}

// Console returns what the page has logged, a line for each message, as "error: text".
func (tab *Tab) Console() string { return tab.console.String() }

// Do runs actions, such as chromedp.Navigate, and fails the test on an error.
func (tab *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	Run(tab, chromedp.Steps(steps...))
}

// Run returns the result of an action, and fails the test on an error.
func Run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.Context, testenv.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		tab.t.Fatalf("in the browser: %v", err)
	}
	return result
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[T](expression))
}

// WaitFor polls until a JavaScript expression is truthy. An exception counts as false,
// and it works in a hidden tab and across a reload.
func (tab *Tab) WaitFor(expression string) {
	tab.t.Helper()
	if !tab.poll(expression) {
		tab.t.Fatalf("gave up waiting for %s", expression)
	}
}

func (tab *Tab) poll(expression string) bool {
	ctx, cancel := context.WithTimeout(tab.Context, testenv.Patience)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if ok, _ := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+expression+")")); ok {
			return true
		}
	}
	return false
}

// Reload returns once the old page is gone. Unlike the driver's, it allows for a page that
// reloads itself at the same moment.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.WaitFor(`window.outgoing ||= (location.reload(), true)`)
	tab.WaitFor(`!window.outgoing && document.readyState === "complete"`)
}

// Screenshot saves what the tab shows as a PNG file.
func (tab *Tab) Screenshot(path string) {
	tab.t.Helper()
	if err := os.WriteFile(path, Run(tab, chromedp.CaptureScreenshot()), 0o644); err != nil {
		tab.t.Fatal(err)
	}
}

// Shoot saves a screenshot in the folder $TICKWIRE_SCREENSHOTS, if that is set.
func (tab *Tab) Shoot(name string) {
	tab.t.Helper()
	if folder := os.Getenv("TICKWIRE_SCREENSHOTS"); folder != "" {
		tab.Screenshot(filepath.Join(folder, name+".png"))
	}
}
