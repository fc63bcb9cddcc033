package engine

import (
	"os"
	"syscall/js"
	"unsafe"

	"github.com/tickwire/tickwire/internal/boundary"
)

// frame is the call under way. JavaScript reads and writes it in the module's memory, since each
// value that crosses through syscall/js costs as much as a small call does.
var frame struct {
	handle, method uint32
	arg            uint64
	inSize         uint32
	code           boundary.Code
	out            boundary.Buffer
	message        boundary.Message
}

// Serve hands the library to the JavaScript function that the program's first argument names,
// and never returns.
func (l *Library) Serve() {
	l.core.Grow = func(b *boundary.Buffer, size uintptr) bool {
		words := make([]uint64, size/4+1) // twice the size, and aligned
		b.Data = unsafe.Pointer(&words[0])
		b.Capacity = uintptr(len(words)) * 8
		return true
	}
	var in []byte
	// Unlike a wasm export, a js.Func lets the goroutines that a call starts or wakes run after it.
	call := js.FuncOf(func(_ js.Value, args []js.Value) any {
		r := boundary.Request{Handle: frame.handle, Method: frame.method, Arg: frame.arg, Out: &frame.out, Error: &frame.message}
		if size := int(frame.inSize); size > 0 {
			if size > len(in) {
				in = make([]byte, 2*size)
			}
			js.CopyBytesToGo(in[:size], args[0])
			r.In = unsafe.Pointer(&in[0])
			r.InSize = uintptr(size)
		}
		frame.out.Used = 0
		frame.code = l.core.Call(r)
		return nil
	})
	js.Global().Call(os.Args[1], call, uintptr(unsafe.Pointer(&frame)))
	select {}
}
