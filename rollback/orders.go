package rollback

import (
	"fmt"
	"reflect"

	"github.com/tickwire/tickwire/internal/schema"
)

// orderQueue holds the inputs that have orders, until frames take them.
type orderQueue[I any] struct {
	codec       *inputCodec[I]
	ring        []I
	head, count int
	// doubtful has the orders that were given to frames which the others may not have run.
	doubtful []sentOrder[I]

	clamped      I
	older, newer I // these borrow slices
}

type sentOrder[I any] struct {
	frame int64
	input I
}

func (q *orderQueue[I]) at(i int) *I { return &q.ring[(q.head+i)%len(q.ring)] }

// push copies an input, or takes none of it.
func (q *orderQueue[I]) push(input *I) error {
	if q.count > 0 && q.merge(q.at(q.count-1), input) {
		return nil
	}
	if q.count >= maxOrders {
		return fmt.Errorf("%w: %d inputs with orders are waiting for a frame", ErrTooManyOrders, q.count)
	}
	q.codec.Copy(q.at(q.count), input)
	q.count++
	return nil
}

// pop returns the oldest input, which is valid until the next push.
func (q *orderQueue[I]) pop() *I {
	oldest := q.at(0)
	q.head, q.count = (q.head+1)%len(q.ring), q.count-1
	return oldest
}

func (q *orderQueue[I]) clear() {
	q.count = 0
	q.doubtful = nil
}

// recall keeps a frame's input until resolve, if it has orders.
func (q *orderQueue[I]) recall(frame int64, input *I) {
	if q.codec != nil && q.codec.hasOrders(input) {
		order := sentOrder[I]{frame: frame}
		q.codec.Copy(&order.input, input)
		q.doubtful = append(q.doubtful, order)
	}
}

// resolve puts the recalled orders from a frame on back at the front of the queue.
func (q *orderQueue[I]) resolve(lostFrom int64) {
	var waiting []I
	for _, order := range q.doubtful {
		if order.frame >= lostFrom {
			waiting = append(waiting, order.input)
		}
	}
	q.doubtful = nil
	if waiting == nil {
		return
	}
	for q.count > 0 {
		waiting = append(waiting, *q.pop())
	}
	q.ring = make([]I, max(len(waiting), maxOrders))
	q.head = 0
	q.count = copy(q.ring, waiting)
}

// merge appends an input's orders to those of the one before, where the game could
// tell that only by their coming sooner. Otherwise a player who gives orders faster
// than the tick rate would fall ever further behind.
func (q *orderQueue[I]) merge(last, input *I) bool {
	var shared []int
	for _, path := range q.codec.lists {
		if list := listAt(last, path); list.Len()+listAt(input, path).Len() > 0 {
			if shared != nil || !list.CanSet() {
				return false // nothing would say which list came first
			}
			shared = path
		}
	}
	q.older, q.newer = *last, *input
	q.codec.clearLists(&q.older)
	q.codec.clearLists(&q.newer)
	if shared == nil || !q.codec.hasButtons && (q.codec.HasPulse(last) || !q.codec.Equal(&q.older, &q.newer)) {
		return false
	}
	first := listAt(last, shared)
	listAt(&q.older, shared).Set(reflect.AppendSlice(first.Slice3(0, first.Len(), first.Len()), listAt(input, shared)))
	if q.codec.overflow(&q.clamped, &q.older) != "" {
		return false
	}
	q.codec.Copy(last, &q.clamped)
	return true
}

// overflow describes a field that is longer than its max, if there is one. It leaves
// a clamped copy of the input in clamped.
func (c *inputCodec[I]) overflow(clamped, input *I) (found string) {
	c.Copy(clamped, input)
	c.layout.ClampEach(schema.Value(clamped), func(m schema.Misfit) {
		if found == "" && (m.Problem == schema.OverMax || m.Problem == schema.OverLimit) {
			found = m.String()
		}
	})
	return found
}
