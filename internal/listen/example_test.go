//go:build !js

package listen_test

import (
	"context"
	"fmt"

	"github.com/tickwire/tickwire/internal/listen"
)

func Example() {
	port, err := listen.Both(context.Background(), "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer port.Close()
	fmt.Println(port.UDP[0].LocalAddr().String() == port.TCP[0].Addr().String())
	// Output: true
}
