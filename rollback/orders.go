package rollback

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/internal/schema"
)

// orderQueue holds the inputs that have orders, until frames take them.
type orderQueue struct {
	codec *inputCodec
	ring.Ring[value]
	// doubtful has the orders that were given to frames which the others may not have run.
	doubtful []sentOrder

	older, newer value // these borrow slices
}

type sentOrder struct {
	frame int64
	input value
}

// push copies an input, or takes none of it.
func (q *orderQueue) push(input value) error {
	if q.Len() > 0 && q.merge(*q.At(q.End - 1), input) {
		return nil
	}
	if q.Len() >= maxOrders {
		return fmt.Errorf("%w: %d inputs with orders are waiting for a frame", ErrTooManyOrders, q.Len())
	}
	slot := ring.Next(&q.Queue)
	if *slot == nil {
		*slot = q.codec.New()
	}
	q.codec.Copy(*slot, input)
	return nil
}

func (q *orderQueue) clear() {
	q.Restart(0)
	q.doubtful = nil
}

// recall keeps a frame's input until resolve, if it has orders.
func (q *orderQueue) recall(frame int64, input value) {
	if q.codec.hasOrders(input) {
		order := sentOrder{frame, q.codec.New()}
		q.codec.Copy(order.input, input)
		q.doubtful = append(q.doubtful, order)
	}
}

// resolve puts the recalled orders from a frame on back at the front of the queue.
func (q *orderQueue) resolve(lostFrom int64) {
	for _, order := range slices.Backward(q.doubtful) {
		if order.frame >= lostFrom {
			ring.Reserve(&q.Queue, 1)
			q.Start--
			*q.Front() = order.input
		}
	}
	q.doubtful = nil
}

// merge appends an input's orders to those of the one before, where the game could
// tell that only by their coming sooner. Otherwise a player who gives orders faster
// than the tick rate would fall ever further behind.
func (q *orderQueue) merge(last, input value) bool {
	var shared []int
	for _, path := range q.codec.lists {
		if list := q.codec.listAt(last, path); list.Len()+q.codec.listAt(input, path).Len() > 0 {
			if shared != nil || !list.CanSet() {
				return false // nothing would say which list came first
			}
			shared = path
		}
	}
	q.codec.Assign(q.older, last)
	q.codec.Assign(q.newer, input)
	q.codec.clearLists(q.older)
	q.codec.clearLists(q.newer)
	if shared == nil || !q.codec.hasButtons && (q.codec.HasPulse(last) || !q.codec.Equal(q.older, q.newer)) {
		return false
	}
	first := q.codec.listAt(last, shared)
	q.codec.listAt(q.older, shared).Set(reflect.AppendSlice(first.Slice3(0, first.Len(), first.Len()), q.codec.listAt(input, shared)))
	if q.codec.overflow(q.older) != "" {
		return false
	}
	q.codec.Copy(last, q.codec.clamped)
	return true
}

// overflow describes a field that is longer than its max, if there is one. It leaves
// a clamped copy of the input in c.clamped.
func (c *inputCodec) overflow(input value) (found string) {
	c.Copy(c.clamped, input)
	c.ClampEach(c.clamped, func(m schema.Misfit) {
		if found == "" && (m.Problem == schema.OverMax || m.Problem == schema.OverLimit) {
			found = m.String()
		}
	})
	return found
}
