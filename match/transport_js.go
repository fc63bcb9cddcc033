package match

import (
	"context"
	"errors"
	"io"
	"syscall/js"
)

func defaultTransport(ctx context.Context, call Call) (int, io.ReadCloser, error) {
	controller := js.Global().Get("AbortController").New()
	abort := func() { controller.Call("abort") }
	unwatch := context.AfterFunc(ctx, abort)
	body := &fetchBody{end: func() { unwatch(); abort() }}

	headers := map[string]any{}
	options := map[string]any{"method": call.Method, "headers": headers, "cache": "no-store", "signal": controller.Get("signal")}
	if call.Bearer != "" {
		headers["Authorization"] = "Bearer " + call.Bearer
	}
	if call.Body != nil {
		headers["Content-Type"] = "application/json"
		options["body"] = string(call.Body)
	}
	if call.Opaque {
		options["mode"] = "no-cors"
		body.end = func() { unwatch() } // an abort would close the connection that the next ping wants
	}
	response, err := await(js.Global().Call("fetch", call.URL, options))
	if err != nil {
		body.end()
		return 0, nil, err
	}
	if stream := response.Get("body"); stream.Truthy() {
		body.reader = stream.Call("getReader")
	}
	return response.Get("status").Int(), body, nil
}

// fetchBody reads a response as it arrives.
type fetchBody struct {
	reader js.Value
	unread []byte
	end    func()
}

func (b *fetchBody) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if !b.reader.Truthy() {
			return 0, io.EOF
		}
		chunk, err := await(b.reader.Call("read"))
		if err != nil {
			return 0, err
		}
		if chunk.Get("done").Bool() {
			return 0, io.EOF
		}
		b.unread = make([]byte, chunk.Get("value").Length())
		js.CopyBytesToGo(b.unread, chunk.Get("value"))
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (b *fetchBody) Close() error {
	b.end()
	return nil
}

func await(promise js.Value) (value js.Value, err error) {
	settled := make(chan struct{})
	resolve := js.FuncOf(func(_ js.Value, args []js.Value) any {
		value = args[0]
		close(settled)
		return nil
	})
	defer resolve.Release()
	reject := js.FuncOf(func(_ js.Value, args []js.Value) any {
		err = errors.New(js.Global().Call("String", args[0]).String())
		close(settled)
		return nil
	})
	defer reject.Release()
	promise.Call("then", resolve, reject)
	<-settled
	return value, err
}
