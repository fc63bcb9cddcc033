package boundary

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Object is what a handle names. Its methods run one at a time.
type Object struct {
	// Value is the class's own.
	Value any

	library   *Library
	class     *Class
	handle    uint32
	mu        sync.Mutex
	failed    error // set by a panic, and by Free
	listening []bool
	call      Call

	out, events Encoder
	queue       []queued
	scratch     []unsafe.Pointer // by type
}

// queued is an event. Its value and its error are in the object's encoder of events.
type queued struct {
	number         int
	id             uint64
	value, failure int
}

// The flat form of an event.
const (
	eventID      = 8
	eventValue   = 16
	eventFailure = 24
	eventSize    = 32
)

func (l *Library) newObject(c *Class) *Object {
	o := &Object{library: l, class: c, listening: make([]bool, len(l.events)), scratch: make([]unsafe.Pointer, l.count+1)}
	o.out.library = l
	o.events.library = l
	o.events.reserve(listSize, addressSize)
	o.call.Object = o
	return o
}

// Scratch returns a value of a Go type that belongs to the object, and holds stale data.
func (o *Object) Scratch(t *Type) unsafe.Pointer {
	if o.scratch[t.ID] == nil {
		o.scratch[t.ID] = t.New()
	}
	return o.scratch[t.ID]
}

func (o *Object) attach(e *Event) {
	if !o.listening[e.Number] && e.Attach != nil {
		e.Attach(o, e)
	}
	o.listening[e.Number] = true
}

// Queue adds an event for the next Update to return. The value may be nil.
func (o *Object) Queue(e *Event, id uint64, value unsafe.Pointer, err error) {
	q, w := queued{number: e.Number, id: id}, &o.events
	if value != nil && e.Value != nil && err == nil {
		q.value = w.reserve(e.Value.Size, e.Value.Align)
		w.put(q.value, e.Value, value)
	}
	if err != nil {
		failure := o.library.explain(err)
		q.failure = w.reserve(o.library.Failure.Size, o.library.Failure.Align)
		w.put(q.failure, o.library.Failure, unsafe.Pointer(&failure))
	}
	o.queue = append(o.queue, q)
}

// QueueFields is Queue for a value that has no Go type, given the address of each of its fields.
func (o *Object) QueueFields(e *Event, id uint64, fields ...unsafe.Pointer) {
	at := o.events.reserve(e.Value.Size, e.Value.Align)
	for i, f := range e.Value.Fields {
		o.events.put(at+f.Offset, f.Type, fields[i])
	}
	o.queue = append(o.queue, queued{number: e.Number, id: id, value: at})
}

// Do runs f between the object's calls, for a goroutine of its own.
func (o *Object) Do(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
}

// Call is a method's view of one call.
type Call struct {
	*Object
	Arg uint64
	// In is the method's argument as a Go value.
	In     unsafe.Pointer
	method *Method
}

// Return sets the result, from a Go value of the method's Out.
func (c *Call) Return(value unsafe.Pointer) { c.out.put(0, c.method.Out, value) }

// ReturnList sets a result that is a list, and asks for each of its elements in turn.
func (c *Call) ReturnList(count int, element func(i int) unsafe.Pointer) {
	t := c.method.Out.Elem
	first := c.out.putList(0, count, t.Size, t.Align)
	for i := range count {
		c.out.put(first+i*t.Size, t, element(i))
	}
}

// Row is one entity: its id, its owner, and its state as a Go value.
type Row struct {
	ID    uint64
	Owner uint32
	State unsafe.Pointer
}

// The flat form of a Row. Its state is at the same place whatever its type.
const (
	rowOwner = 8
	rowState = 16
)

// RowOf returns the layout of a Row.
func (ts *Types) RowOf(state *Type) *Type {
	if state.row == nil {
		number := ts.Of(reflect.TypeFor[uint32]())
		state.row = ts.StructOf("Row", Field{Name: "ID", Type: ts.Of(reflect.TypeFor[uint64]())},
			Field{Name: "Owner", Type: number}, Field{Name: "Reserved", Type: number}, Field{Name: "State", Type: state})
	}
	return state.row
}

func (e *Encoder) putRow(at int, t *Type, row Row) {
	e.putWord(at, row.ID)
	binary.LittleEndian.PutUint32(e.bytes[at+rowOwner:], row.Owner)
	e.put(at+rowState, t.Fields[3].Type, row.State)
}

// ReturnRow sets an optional result, which is absent if the row has no state.
func (c *Call) ReturnRow(row Row) {
	if t := c.method.Out.Elem; row.State != nil {
		at := c.out.reserve(t.Size, t.Align)
		c.out.putAddress(0, at)
		c.out.putRow(at, t, row)
	}
}

// Rows is a result that is a list of rows, as it is written.
type Rows struct {
	out          *Encoder
	row          *Type
	first, count int
}

// ReturnRows starts a list that will have at most some rows.
func (c *Call) ReturnRows(most int) Rows {
	row := c.method.Out.Elem
	rows := Rows{out: &c.out, row: row, first: c.out.putList(0, most, row.Size, row.Align)}
	c.out.putWord(addressSize, 0)
	return rows
}

// Add appends a row.
func (r *Rows) Add(row Row) {
	r.out.putRow(r.first+r.count*r.row.Size, r.row, row)
	r.count++
	r.out.putWord(addressSize, uint64(r.count))
}

func (o *Object) run(m *Method, r Request) error {
	c := &o.call
	c.method = m
	c.Arg = r.Arg
	if err := c.decode(r); err != nil {
		return fail(Invalid, "the argument of %s: %v", m.Name, err)
	}
	o.out.reset()
	if m.Out != nil {
		o.out.reserve(m.Out.Size, 1)
	}
	switch err := m.Run(c); {
	case err != nil || m.Out == nil:
		return err
	case m.Role == Constructor:
		return o.open(r.Out)
	case m.Role == Update:
		return o.deliverEvents(r.Out)
	}
	return o.deliver(&o.out, r.Out)
}

func (c *Call) decode(r Request) error {
	t := c.method.In
	if t == nil {
		return nil
	}
	if r.In == nil || r.InSize != 0 && r.InSize < uintptr(t.Size) {
		return fmt.Errorf("it is missing, or under %d bytes", t.Size)
	}
	c.In = c.Scratch(t)
	reflect.NewAt(t.goType, c.In).Elem().SetZero()
	return decoder{r.In, r.InSize}.get(unsafe.Slice((*byte)(r.In), t.Size), t, c.In)
}

// open finishes an object that a constructor has made, and returns its handle.
func (o *Object) open(out *Buffer) error {
	for _, e := range o.library.events {
		if e.class == o.class && !e.Lazy {
			o.attach(e)
		}
	}
	if err := o.library.register(o); err != nil {
		o.class.Free(o)
		return err
	}
	binary.LittleEndian.PutUint32(o.out.bytes, o.handle)
	return o.deliver(&o.out, out)
}

func (o *Object) deliverEvents(out *Buffer) error {
	w := &o.events
	size, addresses := len(w.bytes), len(w.addresses)
	at := w.putList(0, len(o.queue), eventSize, addressSize)
	for _, q := range o.queue {
		w.putWord(at, uint64(q.number))
		w.putWord(at+eventID, q.id)
		if q.value != 0 {
			w.putAddress(at+eventValue, q.value)
		}
		if q.failure != 0 {
			w.putAddress(at+eventFailure, q.failure)
		}
		at += eventSize
	}
	if err := o.deliver(w, out); err != nil { // keep them for the next Update
		w.bytes = w.bytes[:size]
		w.addresses = w.addresses[:addresses]
		return err
	}
	o.queue = slices.Delete(o.queue, 0, len(o.queue))
	w.reset()
	w.reserve(listSize, addressSize)
	return nil
}

func (o *Object) deliver(from *Encoder, to *Buffer) error {
	size, at := uintptr(len(from.bytes)), uintptr(align(int(to.Used), addressSize))
	if at+size > to.Capacity {
		if !o.library.Grow(to, size) {
			return fail(OutOfMemory, "there is no memory for a result of %d bytes", size)
		}
		at = 0
	}
	to.Last = unsafe.Add(to.Data, at)
	to.Used = at + size
	from.copyTo(to.Last)
	return nil
}
