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
	response, err := browser.Await(ctx, js.Global().Call("fetch", call.URL, options))
	if err != nil {
		body.end()
		return 0, nil, err
	}
	body.Reader = browser.Body(ctx, response)
	return response.Get("status").Int(), body, nil
}

// inSecurePage reports whether the browser blocks plain HTTP, as mixed content.
func inSecurePage() bool {
	location := js.Global().Get("location")
	return location.Truthy() && location.Get("protocol").String() == "https:"
}

type fetchBody struct {
	io.Reader
	end func()
}

func (b *fetchBody) Close() error {
	b.end()
	return nil
}
