//go:build !js

package chromium

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// BecomePhone makes the tab a touch screen that is 390 pixels wide.
func (tab *Tab) BecomePhone() {
	tab.t.Helper()
	tab.Do(chromedp.EmulateViewport(390, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// ExpectVisible waits until each element that matches is whole on the screen, with nothing
// over it, and the page is no wider than the screen.
func (tab *Tab) ExpectVisible(selector string) {
	tab.t.Helper()
	faults := fmt.Sprintf(`((all) => {
		const clipped = all.filter((e) => {
			const { left, right, top, bottom } = e.getBoundingClientRect(), x = (left + right) / 2, y = (top + bottom) / 2;
			return [[left + 2, y], [right - 2, y], [x, top + 2], [x, bottom - 2]].some((at) => !e.contains(document.elementFromPoint(...at)));
		});
		const { scrollWidth, clientWidth } = document.documentElement;
		return !all.length ? "there is none" : scrollWidth > clientWidth ? "the page is too wide" : clipped.map((e) => e.outerHTML).join();
	})([...document.querySelectorAll(%q)])`, selector)
	if !tab.poll("!" + faults) {
		tab.t.Errorf("%s is not all visible: %.300s", selector, Eval[string](tab, faults))
	}
}

// Touch puts a finger so many pixels from the middle of an element, until release is called.
// The tab must emulate a touch screen.
func (tab *Tab) Touch(selector string, right, down float64) (release func()) {
	tab.t.Helper()
	tab.touch(input.DispatchTouchEventTypeTouchStart, tab.pointIn(selector, right, down))
	return func() { tab.touch(input.DispatchTouchEventTypeTouchEnd) }
}

// Drag is Touch for a finger that comes down in the middle, and slides there.
func (tab *Tab) Drag(selector string, right, down float64) (release func()) {
	tab.t.Helper()
	release = tab.Touch(selector, 0, 0)
	tab.touch(input.DispatchTouchEventTypeTouchMove, tab.pointIn(selector, right, down))
	return release
}

// pointIn waits until the element has been drawn where it is.
func (tab *Tab) pointIn(selector string, right, down float64) *input.TouchPoint {
	tab.WaitFor(fmt.Sprintf(`((e) => {
		const { x, y, width, height } = e.getBoundingClientRect(), middle = [x + width / 2, y + height / 2];
		requestAnimationFrame(() => requestAnimationFrame(() => e.drawnAt = middle));
		return width && String(e.drawnAt) === String(window.touchAt = middle);
	})(document.querySelector(%q))`, selector))
	middle := Eval[[2]float64](tab, "touchAt")
	return &input.TouchPoint{X: middle[0] + right, Y: middle[1] + down}
}

func (tab *Tab) touch(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
	params := input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)}
	if _, err := chromedp.Call(tab.Context, input.DispatchTouchEvent, params); err != nil {
		tab.t.Fatal(err)
	}
}

// Tap touches the middle of an element, and lets go.
func (tab *Tab) Tap(selector string) {
	tab.t.Helper()
	tab.Touch(selector, 0, 0)()
}
