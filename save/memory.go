package save

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
)

// Memory returns a store that lasts as long as the process, for tests.
func Memory() Store {
	return &memory{records: map[string][][]byte{}, claims: map[string]*memoryClaim{}}
}

type memory struct {
	mu      sync.Mutex
	records map[string][][]byte
	claims  map[string]*memoryClaim
}

func (m *memory) Read(_ context.Context, room string) ([][]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.records[room] == nil {
		return nil, fmt.Errorf("no saved room %q: %w", room, fs.ErrNotExist)
	}
	return slices.Clone(m.records[room]), nil
}

func (m *memory) Write(_ context.Context, room string, record []byte) error {
	return m.as(nil, room, func() { m.records[room] = [][]byte{bytes.Clone(record)} })
}

func (m *memory) Claim(_ context.Context, room string) (Claim, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.claims[room] = &memoryClaim{m, room}
	return m.claims[room], nil
}

func (m *memory) Claimed(context.Context) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.claims)), nil
}

// as makes a change if a claim, or none, is the room's.
func (m *memory) as(claim *memoryClaim, room string, change func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.claims[room] != claim {
		return ErrClaimed
	}
	change()
	return nil
}

type memoryClaim struct {
	*memory
	room string
}

func (c *memoryClaim) Replace(_ context.Context, record []byte) error {
	return c.as(c, c.room, func() { c.records[c.room] = [][]byte{bytes.Clone(record)} })
}

func (c *memoryClaim) Append(_ context.Context, record []byte) error {
	return c.as(c, c.room, func() { c.records[c.room] = append(c.records[c.room], bytes.Clone(record)) })
}

func (c *memoryClaim) Release(context.Context) error {
	return c.as(c, c.room, func() { delete(c.claims, c.room) })
}

func (c *memoryClaim) Delete(context.Context) error {
	return c.as(c, c.room, func() {
		delete(c.claims, c.room)
		delete(c.records, c.room)
	})
}
