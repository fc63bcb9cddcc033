//go:build !js

package chromium_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/tickwire/tickwire/internal/testenv/chromium"
)

func ExampleLaunch() {
	_ = func(t *testing.T) {
		tab := chromium.Launch(t, chromium.Options{})
		tab.Do(chromedp.Navigate("data:text/html,<title>Arena</title>"))
		tab.WaitFor(`document.title === "Arena"`)
	}
	// Output:
}
