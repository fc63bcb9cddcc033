//go:build !js

package chromium

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Touch puts a finger so many pixels from the middle of an element, until release is called.
// The tab must emulate a touch screen.
func (tab *Tab) Touch(selector string, right, down float64) (release func()) {
	tab.t.Helper()
	middle := Eval[[2]float64](tab, fmt.Sprintf(
		`(({ x, y, width, height }) => [x + width / 2, y + height / 2])(document.querySelector(%q).getBoundingClientRect())`, selector))
	touch := func(kind input.DispatchTouchEventType, points []*input.TouchPoint) {
		if _, err := chromedp.Call(tab.Context, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points}); err != nil {
			tab.t.Fatal(err)
		}
	}
	touch(input.DispatchTouchEventTypeTouchStart, []*input.TouchPoint{{X: middle[0] + right, Y: middle[1] + down}})
	return func() { touch(input.DispatchTouchEventTypeTouchEnd, []*input.TouchPoint{}) }
}

// Tap touches the middle of an element, and lets go.
func (tab *Tab) Tap(selector string) {
	tab.t.Helper()
	tab.Touch(selector, 0, 0)()
}
