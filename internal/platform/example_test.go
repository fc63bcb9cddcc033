package platform_test

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/platform"
)

func ExampleSignal() {
	wake := platform.NewSignal()
	wake.Raise()
	wake.Raise()
	<-wake
	fmt.Println(len(wake))
	// Output: 0
}
