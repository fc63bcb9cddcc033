package store

import "sync"

// Topics wakes those who watch for changes. The zero value is ready to use.
type Topics struct {
	mu       sync.Mutex
	watchers map[string]map[chan struct{}]bool
}

// Watch implements the method of Store.
func (t *Topics) Watch(topic string) (changed <-chan struct{}, stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watchers == nil {
		t.watchers = map[string]map[chan struct{}]bool{}
	}
	if t.watchers[topic] == nil {
		t.watchers[topic] = map[chan struct{}]bool{}
	}
	signal := make(chan struct{}, 1)
	t.watchers[topic][signal] = true
	return signal, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if delete(t.watchers[topic], signal); len(t.watchers[topic]) == 0 {
			delete(t.watchers, topic)
		}
	}
}

// Publish signals the watchers of the topics, and never blocks.
func (t *Topics) Publish(topics ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, topic := range topics {
		t.signal(topic)
	}
}

// PublishAll signals every watcher.
func (t *Topics) PublishAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for topic := range t.watchers {
		t.signal(topic)
	}
}

func (t *Topics) signal(topic string) {
	for signal := range t.watchers[topic] {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

// sealed makes a Handle of each Store, since each embeds Topics.
func (*Topics) sealed() {}
