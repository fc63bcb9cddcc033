package browser

import (
	"context"
	"io"
	"syscall/js"
)

// Body reads a fetch's response as it arrives, so that the reader decides how much to take.
func Body(ctx context.Context, response js.Value) io.Reader {
	b := &body{ctx: ctx}
	if stream := response.Get("body"); stream.Truthy() {
		b.reader = stream.Call("getReader")
	}
	return b
}

type body struct {
	ctx    context.Context
	reader js.Value
	unread []byte
}

func (b *body) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		if !b.reader.Truthy() {
			return 0, io.EOF
		}
		chunk, err := Await(b.ctx, b.reader.Call("read"))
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
