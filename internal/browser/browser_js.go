package browser

import (
	"context"
	"errors"
	"syscall/js"
)

// Try runs f, and returns a JavaScript exception that it raised as an error.
func Try(f func()) (err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			err = Error(thrown.Value)
		default:
			panic(thrown)
		}
	}()
	f()
	return nil
}

// Error describes a value that JavaScript threw.
func Error(thrown js.Value) error { return errors.New(js.Global().Call("String", thrown).String()) }

// Await waits for a promise. It must not run inside a callback from the browser, which
// could then never settle it.
func Await(ctx context.Context, promise js.Value) (js.Value, error) {
	var (
		value              js.Value
		err                error
		resolved, rejected js.Func
	)
	settled := make(chan struct{})
	settle := func() {
		resolved.Release()
		rejected.Release()
		close(settled)
	}
	resolved = Callback(func(v js.Value) { value = v; settle() })
	rejected = Callback(func(v js.Value) { err = Error(v); settle() })
	promise.Call("then", resolved, rejected)
	select {
	case <-settled:
		return value, err
	case <-ctx.Done():
		return js.Undefined(), ctx.Err()
	}
}

// Callback makes a JavaScript function of one argument, which the caller must Release.
func Callback(f func(js.Value)) js.Func {
	return js.FuncOf(func(_ js.Value, args []js.Value) any {
		f(append(args, js.Undefined())[0])
		return nil
	})
}

var uint8Array = js.Global().Get("Uint8Array")

// Bytes copies data into a new Uint8Array.
func Bytes(data []byte) js.Value {
	array := uint8Array.New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

// Copy fills dst from an ArrayBuffer or a Uint8Array, and reports whether it was one
// and fitted.
func Copy(dst []byte, src js.Value) ([]byte, bool) {
	if src.Type() != js.TypeObject {
		return nil, false
	}
	array := uint8Array.New(src)
	n := js.CopyBytesToGo(dst, array)
	return dst[:n], n < len(dst) || array.Length() == n
}
