package boundary

import (
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"runtime/debug"
	"strings"
	"sync"
	"unsafe"
)

// The methods that every library starts with.
const (
	// MethodCheck fails unless its number is the library's fingerprint.
	MethodCheck = iota
	// MethodFree closes an object if need be, and forgets its handle.
	MethodFree
	// MethodListen starts to queue the lazy event with its number.
	MethodListen
)

// maxObjects is far above what a game keeps, and stops one that never frees.
const maxObjects = 1 << 14

// Library is the methods that an engine can call, and the objects that it has made. Once it is
// finished, it is safe for concurrent use.
type Library struct {
	Description
	Types
	// Explain gives an error its code. Grow gives a buffer a new block of at least a size.
	Explain func(error) Failure
	Grow    func(b *Buffer, size uintptr) bool

	methods []*Method
	events  []*Event

	mu         sync.RWMutex
	objects    map[uint32]*Object
	lastHandle uint32 // handles are not reused, so a freed one stays wrong
}

// NewLibrary returns a library with no classes.
func NewLibrary() *Library {
	l := &Library{objects: map[uint32]*Object{}}
	l.Failure = l.Of(reflect.TypeFor[Failure]())
	l.methods = []*Method{
		MethodCheck:  {Name: "Check", Role: Constructor, Run: l.check},
		MethodFree:   {Name: "Free", Run: l.free},
		MethodListen: {Name: "Listen", Run: l.listen},
	}
	return l
}

// Finish numbers the classes' methods and events. It fails if a type cannot cross.
func (l *Library) Finish() error {
	for _, c := range l.Classes {
		l.number(c, c.Scope)
		for _, m := range c.Members {
			l.number(c, m.Scope)
			l.number(c, Scope{Events: m.Watches})
		}
	}
	l.Fingerprint = l.fingerprint()
	return l.err
}

func (l *Library) number(c *Class, s Scope) {
	for _, m := range s.Methods {
		m.Number = len(l.methods)
		m.class = c
		l.methods = append(l.methods, m)
	}
	for _, e := range s.Events {
		e.Number = len(l.events)
		e.class = c
		l.events = append(l.events, e)
	}
}

// Buffer is the engine's memory for results, which are added one after another.
type Buffer struct {
	Data           unsafe.Pointer
	Used, Capacity uintptr
	// Last is where the newest result starts.
	Last unsafe.Pointer
}

// Message is where a failed call leaves its error's message and then its reason, each with a NUL.
type Message [1024]byte

// Request is one call from an engine.
type Request struct {
	Handle, Method uint32
	Arg            uint64
	// In is the flat argument. Its addresses count from In, unless InSize is 0.
	In     unsafe.Pointer
	InSize uintptr
	Out    *Buffer
	Error  *Message
}

// Call runs a method. It does not panic.
func (l *Library) Call(r Request) Code {
	err := l.call(r)
	if err == nil {
		return OK
	}
	failure := l.explain(err)
	if r.Error != nil {
		reason := cut(failure.Reason, len(r.Error)/2-1)
		copy(r.Error[:], cut(failure.Message, len(r.Error)-len(reason)-2)+"\x00"+reason+"\x00")
	}
	return failure.Code
}

func cut(text string, size int) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), size)], "\x00", " "), "")
}

func (l *Library) explain(err error) Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return *failure
	}
	return l.Explain(err)
}

func fail(code Code, format string, args ...any) error {
	return &Failure{Code: code, Message: "tickwire: " + fmt.Sprintf(format, args...)}
}

func (l *Library) call(r Request) (err error) {
	if r.Method >= uint32(len(l.methods)) {
		return fail(WrongLibrary, "the library has no method %d", r.Method)
	}
	m := l.methods[r.Method]
	o, err := l.objectFor(m, r.Handle)
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.failed != nil && r.Method != MethodFree {
		return o.failed
	}
	if m.Out != nil && r.Out == nil {
		return fail(Invalid, "%s needs somewhere to put its result", m.Name)
	}
	defer func() {
		if thrown := recover(); thrown != nil {
			slog.Error("the game's Go code panicked", "method", m.Name, "panic", thrown, "stack", string(debug.Stack()))
			o.failed = fail(Panic, "%s panicked: %v", m.Name, thrown)
			err = o.failed
		}
	}()
	return o.run(m, r)
}

func (l *Library) objectFor(m *Method, handle uint32) (*Object, error) {
	if m.Role == Constructor {
		return l.newObject(m.class), nil
	}
	l.mu.RLock()
	o := l.objects[handle]
	l.mu.RUnlock()
	switch {
	case o == nil:
		return nil, fail(BadHandle, "%s was given handle %d, which was freed or never made", m.Name, handle)
	case m.class != nil && m.class != o.class:
		return nil, fail(BadHandle, "%s takes a %s, and handle %d is a %s", m.Name, m.class.Name, handle, o.class.Name)
	}
	return o, nil
}

func (l *Library) check(c *Call) error {
	if c.Arg != l.Fingerprint {
		return fail(WrongLibrary, `the bindings do not match the library of game %q; run "tickwire bind" again, and restart any program that has loaded it`, l.Game)
	}
	return nil
}

// register gives a new object its handle.
func (l *Library) register(o *Object) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.objects) >= maxObjects {
		return fail(QueueFull, "%d handles are open; free those that are no longer used", maxObjects)
	}
	l.lastHandle++
	o.handle = l.lastHandle
	l.objects[o.handle] = o
	return nil
}

func (l *Library) free(c *Call) error {
	l.mu.Lock()
	_, open := l.objects[c.handle]
	delete(l.objects, c.handle)
	l.mu.Unlock()
	c.failed = fail(BadHandle, "handle %d was freed", c.handle)
	if !open { // another thread was first
		return c.failed
	}
	c.class.Free(c.Object)
	return nil
}

func (l *Library) listen(c *Call) error {
	if c.Arg >= uint64(len(l.events)) || l.events[c.Arg].class != c.class {
		return fail(Invalid, "a %s has no event %d", c.class.Name, c.Arg)
	}
	c.attach(l.events[c.Arg])
	return nil
}
