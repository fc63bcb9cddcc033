package tickwire

import (
	"bytes"
	"errors"
	"slices"

	"github.com/tickwire/tickwire/internal/drive"
)

// maxWaitingReplyBytes bounds the replies that wait for room in the link.
const maxWaitingReplyBytes = 32 << 20

// waitingReplies holds the replies that met a full send queue, in order. A handler has no
// way to try again, as the sender of a command has.
type waitingReplies struct {
	list  []waitingReply
	bytes int
}

type waitingReply struct {
	decl *declaration
	body []byte
}

// holdUp reports whether a message on a channel would overtake a reply.
func (w *waitingReplies) holdUp(channel int) bool {
	return slices.ContainsFunc(w.list, func(r waitingReply) bool { return r.decl.channel == channel })
}

// sendReply is send for a message that waits if the queue is full.
func (p *Peer) sendReply(d *declaration, body []byte) error {
	err := p.send(d, body)
	if !errors.Is(err, ErrQueueFull) {
		return err
	}
	w := &p.conn.replies
	w.list = append(w.list, waitingReply{d, bytes.Clone(body)})
	w.bytes += len(body)
	if w.bytes > maxWaitingReplyBytes || len(w.list) > mostHeldUp {
		p.conn.close(drive.Goodbye{Reason: drive.Kicked, Text: "the client asks for replies faster than its link carries them"})
	}
	return nil
}

// sendWaitingReplies queues as many as the link now has room for.
func (c *connection) sendWaitingReplies() {
	waiting := c.replies
	c.replies = waitingReplies{} // so that they do not hold themselves up
	for len(waiting.list) > 0 {
		reply := waiting.list[0]
		if errors.Is(c.peer.send(reply.decl, reply.body), ErrQueueFull) {
			c.replies = waiting
			return
		}
		waiting.bytes -= len(reply.body)
		waiting.list[0] = waitingReply{}
		waiting.list = waiting.list[1:]
	}
}
