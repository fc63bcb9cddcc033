//go:build !js

package firefox_test

import (
	"testing"

	"github.com/tickwire/tickwire/internal/testenv/firefox"
)

func ExampleLaunch() {
	_ = func(t *testing.T) {
		tab := firefox.Launch(t).Open("data:text/html,<title>Arena</title>")
		tab.WaitFor(`document.title === "Arena"`)
	}
	// Output:
}
