package browser_test

import (
	"fmt"
	"syscall/js"

	"github.com/tickwire/tickwire/internal/browser"
)

func ExampleTry() {
	fmt.Println(browser.Try(func() { js.Global().Call("eval", `throw new RangeError("too far")`) }))
	// Output: RangeError: too far
}
