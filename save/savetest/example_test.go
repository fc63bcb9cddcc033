package savetest_test

import (
	"fmt"

	"github.com/tickwire/tickwire/save"
	"github.com/tickwire/tickwire/save/savetest"
)

// printer stands for a test's *testing.T.
type printer struct{}

func (printer) Helper() {}

func (printer) Errorf(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func ExampleRun() {
	savetest.Run(printer{}, save.Memory())
	fmt.Println("checked")
	// Output: checked
}
