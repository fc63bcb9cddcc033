package migration

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickwire/tickwire/internal/cursor"
	"github.com/tickwire/tickwire/internal/drive"
	"github.com/tickwire/tickwire/internal/journal"
)

// bench is some councils on a perfect network with no relay. The first is the host.
type bench struct {
	now      time.Duration
	councils []*Council
	queue    []datagram
	tap      func(datagram)
}

type datagram struct {
	from, to drive.ID
	packet   []byte
}

type port struct {
	*bench
	self drive.ID
}

func (p port) Send(to drive.ID, packet []byte) {
	p.queue = append(p.queue, datagram{p.self, to, bytes.Clone(packet)})
}
func (port) Ask([]byte)                               {}
func (port) Arbiter() uint64                          { return 0 }
func (port) RoundTrip(drive.ID) (time.Duration, bool) { return 0, false }

func newBench(size drive.ID) *bench {
	b := &bench{tap: func(datagram) {}}
	for self := range size {
		c := New(0, self+1, port{b, self + 1})
		c.Volunteer(2)
		c.Meet(1)
		for other := range size {
			if other != self {
				c.Session(drive.Event{Kind: drive.Opened, From: other + 1})
			}
		}
		b.councils = append(b.councils, c)
	}
	b.councils[0].Found()
	return b
}

// run has the host write a record ten times a second, as soon as the last is durable.
func (b *bench) run(d time.Duration, record func() journal.Record, eligible ...drive.ID) {
	for end := b.now + d; b.now < end; b.now += busyPeriod {
		if host := b.councils[0]; b.now%(100*time.Millisecond) == 0 && host.Durable() {
			host.Write(record(), eligible)
		}
		arriving := b.queue
		b.queue = nil
		for _, d := range arriving {
			b.tap(d)
			b.councils[d.to-1].Receive(b.now, d.from, d.packet)
		}
		for _, c := range b.councils {
			if c.Advance(b.now); c.Untried() {
				c.Tried()
			}
		}
	}
}

// drifting returns checkpoints of random blocks, in each of which one byte changes at a time.
func drifting(blocks, size int) func() journal.Record {
	random := rand.NewChaCha8([32]byte{})
	state := make([]byte, blocks*size)
	_, _ = random.Read(state)
	return func() journal.Record {
		checkpoint := new(journal.Checkpoint)
		for block := range slices.Chunk(state, size) {
			block[random.Uint64()%uint64(size)]++
			checkpoint.Blocks = append(checkpoint.Blocks, journal.NewBlock(block))
		}
		return journal.Record{Checkpoint: checkpoint, Frames: []journal.Frame{{Data: []byte("update")}}}
	}
}

func TestOnlyStandbysAreFedAndOnlyWhatHasChanged(t *testing.T) {
	const blocks, size = 100, 1000
	b, record := newBench(5), drifting(blocks, size)
	fed := map[drive.ID]int{}
	b.tap = func(d datagram) {
		if d.packet[0] == feedPacket && d.from == 1 {
			fed[d.to] += len(d.packet)
		}
	}
	b.run(4*time.Second, record, 3, 4, 5)
	if len(fed) != 2 || fed[2] > 0 || b.councils[0].Standbys() != 2 {
		t.Fatalf("%d standbys were sent %v", b.councils[0].Standbys(), fed)
	}
	clear(fed)
	b.run(time.Second, record, 3, 4, 5)
	for id, sent := range fed {
		if copied := b.councils[id-1].Journal(); !copied.Checkpoint.Equal(b.councils[0].feeds.latest.record.Checkpoint) || len(copied.Frames) != 1 {
			t.Errorf("node %d has another journal", id)
		}
		if sent > 10*blocks*size/20 {
			t.Errorf("ten checkpoints of %d bytes took %d", blocks*size, sent)
		}
	}

	// One that is no longer trusted gives its copy up.
	b.run(3*time.Second, record, 4, 5)
	if c := b.councils[2]; c.Standby() || c.Journal().Checkpoint != nil || b.councils[0].Standbys() != 2 {
		t.Error("a guest that is not eligible is still a standby")
	}
}

func TestAPlainGuestCannotClaimTheRoom(t *testing.T) {
	b, record := newBench(4), drifting(1, 10)
	b.run(3*time.Second, record, 2)
	for _, c := range b.councils[:3] {
		c.Receive(b.now, 4, []byte{rosterPacket, 99, 1, 4, 0})
		if c.Roster().Host != 1 {
			t.Errorf("node %d follows %d", c.self, c.Roster().Host)
		}
	}
	if b.councils[2].Receive(b.now, 2, []byte{rosterPacket, 99, 1, 2, 0}); b.councils[2].Roster().Host != 2 {
		t.Error("a standby could not claim it either")
	}
}

func TestAStrangerIsFollowedOnlyIfTheHostStaysOutOfReach(t *testing.T) {
	b, record := newBench(4), drifting(1, 10)
	b.run(3*time.Second, record, 2)
	guest := b.councils[2]
	claimFor := func(d time.Duration) drive.ID {
		for end := b.now + d; b.now < end; b.run(busyPeriod, record, 2) {
			guest.Receive(b.now, 4, []byte{rosterPacket, 99, 1, 4, 0})
		}
		return guest.Roster().Host
	}
	for range 3 {
		guest.Session(drive.Event{Kind: drive.Away, From: 1})
		claimFor(time.Second)
		guest.Session(drive.Event{Kind: drive.Back, From: 1})
		if host := claimFor(time.Second); host != 1 {
			t.Fatalf("a guest whose link came back follows %d", host)
		}
	}
	if guest.Session(drive.Event{Kind: drive.Away, From: 1}); claimFor(3*time.Second) != 4 {
		t.Error("a guest that slept through two migrations would never find its host")
	}
}

func TestAStandbyRefusesARecordThatGrowsWhenRead(t *testing.T) {
	large := &journal.Checkpoint{Blocks: []journal.Block{journal.NewBlock(make([]byte, 1<<20))}}
	// Each reference to the base is one byte, and so is each empty frame or block.
	record := func(flags uint64, rest ...[]byte) []byte {
		data := slices.Concat(cursor.AppendUvarints(nil, journal.Version, 1, flags, 0), slices.Concat(rest...))
		return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	}
	list := func(count int, each byte) []byte {
		return append(cursor.AppendUvarints(nil, uint64(count)), bytes.Repeat([]byte{each}, count)...)
	}
	for name, c := range map[string]struct {
		mark    mark
		records [][]byte
	}{
		"references":      {2, [][]byte{record(1, list(0, 0), list(maxRecord>>20+1, 1))}},
		"blocks":          {2, [][]byte{record(1, list(0, 0), list(1<<22+1, 0))}},
		"frames":          {2, [][]byte{record(1, list(1<<20+1, 0), list(0, 0))}},
		"frames in a row": {0, [][]byte{record(0, list(10, 0)), record(0, list(1<<20-9, 0))}},
	} {
		standby := New(0, 2, nil)
		standby.history.add(1, large)
		standby.replica.size = 1
		for i, data := range c.records {
			ok := standby.takePiece(cursor.AppendUvarints(nil, uint64(c.mark), 1, uint64(len(data))))
			for sent := (transfer{data: data, size: len(data)}); ok && sent.pending(); {
				ok = standby.takePiece(standby.deflater.pack(&sent))
			}
			if last := i == len(c.records)-1; ok == last {
				t.Errorf("%s: record %d was taken: %v", name, i, ok)
			}
		}
	}
}

func FuzzPackets(f *testing.F) {
	seeds := newBench(3)
	count := 0
	seeds.tap = func(d datagram) {
		if count++; count < 12 || count%40 == 0 {
			f.Add(uint8(d.from-1), uint8(d.to-1), d.packet)
		}
	}
	seeds.run(2*time.Second, drifting(2, 10), 2, 3)
	f.Fuzz(func(_ *testing.T, from, to uint8, packet []byte) {
		b, record := newBench(3), drifting(2, 10)
		b.run(700*time.Millisecond, record, 2, 3)
		c := b.councils[to%3]
		c.Receive(b.now, drive.ID(from%3+1), packet)
		c.Notice(packet)
		if _, ok := readHeader(packet, &c.history); ok {
			c.takePiece(packet)
		}
		b.run(200*time.Millisecond, record, 2, 3)
	})
}
