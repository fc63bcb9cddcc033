package match

import (
	"context"
	"io"
	"syscall/js"

	"github.com/tickwire/tickwire/internal/browser"
)

func defaultTransport(ctx context.Context, call Call) (int, io.ReadCloser, error) {
	controller := js.Global().Get("AbortController").New()
	abort := func() { controller.Call("abort") }
	unwatch := context.AfterFunc(ctx, abort)
	body := &fetchBody{ctx: ctx, end: func() { unwatch(); abort() }}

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
	response, err := browser.Await(ctx, js.Global().Call("fetch", call.URL, options))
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
	ctx    context.Context
	reader js.Value
	unread []byte
	end    func()
}

func (b *fetchBody) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if !b.reader.Truthy() {
			return 0, io.EOF
		}
		chunk, err := browser.Await(b.ctx, b.reader.Call("read"))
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
