package session

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tickwire/tickwire/internal/journal"
)

// A taker that has won may die before it has claimed each room, and the store then lists those as the
// giver's. So it first writes down which rooms it is to have, where its restart will look.

const listPrefix = ReservedPrefix + "heir:"

// inheritance keeps that list in the store for as long as it is needed.
type inheritance struct {
	list  register
	rooms []*Room
}

func (*inheritance) callOff(error) {}

func (h *inheritance) tend() (over bool) {
	if h.list.claim != nil {
		if i := slices.IndexFunc(h.rooms, func(r *Room) bool { return r.journal == nil }); i >= 0 {
			return !slices.Contains(h.list.gate.rooms, h.rooms[i])
		}
		h.list.remove()
	}
	return !h.list.busy
}

// inherit opens the rooms of a list that an earlier process left, and reports any failure. It blocks.
func (g *Gate) inherit(ctx context.Context, list string) error {
	h := &inheritance{list: register{gate: g, name: list}}
	names, err := g.inherited(ctx, list)
	if err == nil {
		h.list.claim, err = g.cfg.Store.Claim(ctx, list)
	}
	if err != nil {
		return err
	}
	g.lock()
	defer g.mu.Unlock()
	if h.rooms, err = g.findRooms(names); err == nil {
		g.handovers = append(g.handovers, h)
	}
	return err
}

// inherited returns those of a list's rooms that were won, and that nobody has run since.
func (g *Gate) inherited(ctx context.Context, list string) (rooms []string, err error) {
	// The list is written after its register, which a giver removes once it has heard of the win.
	verdict, err := g.cfg.Store.Read(ctx, registerPrefix+strings.TrimPrefix(list, listPrefix))
	if !errors.Is(err, fs.ErrNotExist) && (err != nil || string(verdict[0]) != stepTaken) {
		return nil, err
	}
	records, err := g.cfg.Store.Read(ctx, list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	if err == nil {
		err = json.Unmarshal(records[0], &names)
	}
	for _, name := range names {
		records, failure := g.read(name)
		if failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			return nil, failure
		}
		if all, failure := journal.Merge(records); failure == nil && all.Final {
			rooms = append(rooms, name)
		}
	}
	return rooms, err
}
