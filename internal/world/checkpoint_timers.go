package world

import (
	"cmp"
	"container/heap"
	"reflect"
	"slices"

	"github.com/tickwire/tickwire/internal/proto"
)

// This file saves and loads the timers and the unfinished jobs.

type savedTimer struct {
	// Event is the place of its type, counted from 1, or 0 for a function.
	Event              uint16
	Payload            string
	Delay, Due, Period float64
	Order              uint64
	FromSetUp, Live    bool
}

func (s *saver) timerList() {
	list := slices.DeleteFunc(slices.Clone(s.timers.heap), func(t *Timer) bool { return t.fromSetUp })
	slices.SortFunc(list, func(a, b *Timer) int { return cmp.Compare(a.order, b.order) })
	list = slices.Concat(s.timers.setUp, list)
	s.out.WriteUvarint(uint64(len(list)))
	for _, t := range list {
		saved := savedTimer{0, string(t.packed().payload), t.delay, t.due, t.period, t.order, t.fromSetUp, t.index >= 0}
		if t.event != nil {
			saved.Event = uint16(t.event.Index + 1)
		}
		s.Structs.Write(&s.out, &saved)
	}
}

func (l *loader) timerList() {
	for _, t := range l.timers.heap {
		t.index = -1
	}
	l.timers.heap = nil
	var setUp []savedTimer
	l.repeat(func() {
		var saved savedTimer
		l.Structs.Read(&l.in, &saved)
		if saved.FromSetUp {
			setUp = append(setUp, saved)
		} else if t := l.needed(uint64(saved.Event)-1, proto.KindEvent); t != nil {
			timer := l.eventTimer(t.decl, l.payload(t, saved.Payload))
			timer.delay, timer.period = saved.Delay, saved.Period
			l.resume(timer, saved)
		}
	})
	for place, t := range l.saved {
		if l.reseeded && t.kind == proto.KindEvent && t.decl != nil {
			l.adoptSetUp(t, slices.DeleteFunc(slices.Clone(setUp), func(s savedTimer) bool { return int(s.Event) != place+1 }))
		}
	}
	l.matchSetUp(setUp)
}

// adoptSetUp turns an event's timers from set-up into the saved ones, since set-up may have drawn
// them for another world. It spares a lone repeating one, so that a later build can change its period.
func (l *loader) adoptSetUp(t *savedType, saved []savedTimer) {
	made := slices.DeleteFunc(slices.Clone(l.timers.setUp), func(timer *Timer) bool { return timer.event != t.decl })
	if len(made) == 1 && len(saved) == 1 && made[0].period != 0 && saved[0].Period != 0 && string(made[0].packed().payload) == saved[0].Payload {
		return
	}
	l.timers.setUp = slices.DeleteFunc(l.timers.setUp, func(timer *Timer) bool { return timer.event == t.decl })
	for i, s := range saved {
		if s.Live {
			l.payload(t, s.Payload)
		}
		timer := l.eventTimer(t.decl, []byte(s.Payload))
		timer.delay, timer.period, timer.fromSetUp = s.Delay, s.Period, true
		if i < len(made) { // the game may hold that
			*made[i], timer = *timer, made[i]
		}
		l.timers.setUp = append(l.timers.setUp, timer)
	}
}

// payload checks that this build can read an event, or a job's input.
func (l *loader) payload(t *savedType, encoded string) []byte {
	l.in.Fail(l.unpack(t.name, []byte(encoded), reflect.New(t.decl.Payload).Interface()))
	return []byte(encoded)
}

func (l *loader) resume(t *Timer, saved savedTimer) {
	t.due, t.order, t.index = saved.Due, saved.Order, -1
	if l.check(saved.Due >= 0 && (saved.Period == 0 || saved.Period >= 1)) && saved.Live {
		heap.Push(&l.timers.heap, t)
	}
}

// matchSetUp gives set-up's timers the saved ones' ticks. A later build may have added or removed
// some, so they pair up in order among those with the same delay. The rest pair up in order if each
// side has as many, and otherwise start afresh.
func (l *loader) matchSetUp(saved []savedTimer) {
	alike := func(t *Timer, s savedTimer) bool {
		sameEvent := t.event == nil && s.Event == 0 || t.event != nil && s.Event > 0 && int(s.Event) <= len(l.saved) && l.saved[s.Event-1].decl == t.event
		return sameEvent && (t.period == 0) == (s.Period == 0)
	}
	var unmatched []*Timer
	for _, t := range l.timers.setUp {
		if i := slices.IndexFunc(saved, func(s savedTimer) bool { return alike(t, s) && s.Delay == t.delay }); i >= 0 {
			l.resume(t, saved[i])
			saved = slices.Delete(saved, i, i+1)
		} else {
			unmatched = append(unmatched, t)
		}
	}
	paired := slices.EqualFunc(unmatched, saved, alike)
	for i, t := range unmatched {
		if paired {
			l.resume(t, saved[i])
		} else {
			l.start(t)
		}
	}
}

type savedTask struct {
	Type         uint16
	Number       uint64
	Key, Payload string
	Started      bool
}

func (s *saver) taskList() {
	s.out.WriteUvarint(uint64(len(s.jobs.tasks)))
	for _, t := range s.jobs.tasks {
		s.Structs.Write(&s.out, &savedTask{uint16(t.decl.Index), t.number, t.key, string(t.payload), t.started})
	}
}

func (l *loader) taskList() {
	var last uint64
	l.repeat(func() {
		var saved savedTask
		l.Structs.Read(&l.in, &saved)
		l.check(saved.Number > last && saved.Number <= l.jobs.last)
		last = saved.Number
		if t := l.needed(uint64(saved.Type), proto.KindJob, proto.KindEvent); t != nil {
			loaded := &task{number: saved.Number, decl: t.decl, key: saved.Key, payload: l.payload(t, saved.Payload), started: saved.Started}
			l.jobs.tasks = append(l.jobs.tasks, loaded)
		}
	})
}
