package link

// A Window says how many bytes a background transfer may have unacknowledged. The link's own
// rate starts high and falls only once a queue has built up, which is right for state but
// makes it wait behind a large transfer. A Window starts small, and yields to any queue.
// The zero value is ready to use.
type Window struct {
	// Gentle makes it grow slowly and yield at the first sign, so
	// that finding the path's limit builds only a short queue.
	Gentle bool

	size      int
	delivered uint64
	yielded   bool
}

const (
	firstWindow = 2 * chunkSize
	// maxWindow leaves room in the send queue for messages.
	maxWindow = DefaultQueueBytes / 4
)

// Size adapts the window to what a channel has delivered since the last call, and returns it.
func (w *Window) Size(l *Link, channel int) int {
	c := l.channel(channel)
	acked := int(c.data.Start - w.delivered)
	w.delivered = c.data.Start
	switch {
	case w.size == 0:
		w.size = firstWindow
	case l.control.runCount >= 2, w.Gentle && l.control.runCount == 1:
		w.size, w.yielded = w.size-acked/2, true
	case 2*(c.queued+acked) < w.size: // it was not put to the test
	case w.Gentle:
		w.size += acked / 8
	case w.yielded, l.control.runCount == 1: // on a slow link, one long round trip is all the warning
		w.size += acked / 4
	default:
		w.size += acked
	}
	least := min(max(l.Rate()/8, chunkSize), firstWindow)
	w.size = min(max(w.size, least), maxWindow)
	return w.size
}
