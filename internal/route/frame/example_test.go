package frame_test

import (
	"fmt"

	"github.com/tickwire/tickwire/internal/route/frame"
)

func Example() {
	datagram := frame.AppendForward(nil, 0x01020304, frame.Everyone, []byte{frame.KindHello})
	fmt.Printf("% x\n", datagram)
	fmt.Println(frame.ForRelay(datagram))
	// Output:
	// 82 01 02 03 04 ff a0
	// true
}
