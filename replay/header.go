// Package replay writes and reads recordings of matches.
//
// A recording is a header, then one record for each frame, with the hash of the
// state after some frames and the whole state before some. It is written in small
// checksummed chunks as play goes, so a crash loses about a second, and a damaged
// file still yields everything before the damage. The container does not look
// inside records or states: the header's Kind says what they hold.
package replay

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/wire"
)

// The kinds of recording that Tickwire makes. A game may define others.
const (
	// KindRollback has one record of inputs for each frame of a rollback session.
	KindRollback = "rollback"
	// KindRoom has one record for each tick of an authoritative room.
	KindRoom = "room"
)

// Limits on a header.
const (
	maxText    = 1 << 16
	maxEntries = 1024
	// maxSchemas bounds all the descriptions together, as parsed ones are many times larger.
	maxSchemas = 2 << 20
)

// Header describes a recording.
type Header struct {
	Kind, Game string
	Seed       uint64
	TickRate   int
	// Players is the number of seats, where that is fixed.
	Players int
	// Setup is what the game needs, with the seed, to make its first state.
	Setup string
	// FirstFrame is the number of the first frame recorded.
	FirstFrame uint64
	// Schemas describes the types in the records, by name, so that a tool can read
	// them without the game's code.
	Schemas map[string]*wire.Schema
	// Meta is free for the game, as for a map's name or the players' names.
	Meta map[string]string
}

func (h *Header) marshal() ([]byte, error) {
	if h.Kind == "" || h.TickRate < 0 || h.Players < 0 {
		return nil, errors.New("replay: a header needs a Kind, and no negative TickRate or Players")
	}
	schemas := map[string]string{}
	for name, schema := range h.Schemas {
		if schema == nil {
			return nil, fmt.Errorf("replay: schema %q is nil", name)
		}
		description, err := schema.MarshalBinary()
		if err != nil {
			return nil, fmt.Errorf("replay: schema %q: %w", name, err)
		}
		schemas[name] = string(description)
	}
	b := appendText(appendText(nil, h.Kind), h.Game)
	b = cursor.AppendUvarints(b, h.Seed, uint64(h.TickRate), uint64(h.Players))
	for _, table := range []map[string]string{schemas, h.Meta} {
		b = cursor.AppendUvarints(b, uint64(len(table)))
		for _, key := range slices.Sorted(maps.Keys(table)) {
			b = appendText(appendText(b, key), table[key])
		}
	}
	if h.Setup != "" {
		b = appendText(b, h.Setup)
	}
	// Never write what a reader would refuse.
	if _, err := parseHeader(b); err != nil {
		return nil, fmt.Errorf("replay: a header holds at most %d schemas and %[1]d metadata, with names of %d bytes: %w",
			maxEntries, maxText, err)
	}
	return b, nil
}

func parseHeader(body []byte) (Header, error) {
	c := cursor.Cursor{Rest: body}
	h := Header{Kind: readText(&c, maxText), Game: readText(&c, maxText), Seed: c.Uvarint()}
	h.TickRate, h.Players = int(c.UvarintUpTo(1<<20)), int(c.UvarintUpTo(1<<20))
	h.Schemas, h.Meta = map[string]*wire.Schema{}, map[string]string{}
	descriptions := map[string][]byte{}
	for n, room := c.UvarintUpTo(maxEntries), maxSchemas; n > 0 && !c.Failed; n-- {
		name, description := readText(&c, maxText), c.Bytes(c.UvarintUpTo(MaxRecord))
		if room -= len(description); room < 0 {
			return h, fmt.Errorf("schema %q takes the descriptions past %d MiB; use a slice for a large array", name, maxSchemas>>20)
		}
		descriptions[name] = description
	}
	for n := c.UvarintUpTo(maxEntries); n > 0 && !c.Failed; n-- {
		key := readText(&c, maxText)
		h.Meta[key] = readText(&c, MaxRecord)
	}
	if len(c.Rest) > 0 {
		h.Setup = readText(&c, MaxRecord)
	}
	if c.Failed {
		return h, errors.New("the header is malformed")
	}
	// This is the costly part, so it comes after every other check.
	for _, name := range slices.Sorted(maps.Keys(descriptions)) {
		schema, err := wire.ParseSchema(descriptions[name])
		if err != nil {
			return h, fmt.Errorf("schema %q: %w", name, err)
		}
		h.Schemas[name] = schema
	}
	return h, nil
}
