package link

import (
	"time"

	"github.com/tickwire/tickwire/internal/drive"
)

const (
	// slowestTick is the longest gap between an owner's calls that costs no throughput.
	slowestTick = 100 * time.Millisecond
	// messageBurst is how much unused time messages may make up for at once.
	messageBurst = 20 * time.Millisecond
	// statePatience is how long messages may keep state from going.
	statePatience = 100 * time.Millisecond
	// chunkPacket is room for a full chunk with its frame and header.
	chunkPacket = maxFixedHeader + minRuns + 2 + maxFrameHeader + chunkSize
)

// bucket is a token bucket that counts millionths of a byte, so that frequent
// small refills lose nothing.
type bucket struct{ micro int64 }

func (b *bucket) bytes() int { return int(b.micro / 1e6) }

func (b *bucket) fill(rate int64, d time.Duration, depth int) {
	b.micro = min(b.micro+rate*d.Microseconds(), int64(depth)*1e6)
}

func (b *bucket) take(bytes, floor int) { b.micro = max(b.micro-int64(bytes)*1e6, int64(floor)*1e6) }

const budgetSlots = int(1 + time.Second/slowestTick)

// lastSecond counts the bytes sent in slots of slowestTick, which reach at least a second back.
type lastSecond struct {
	limit, total int
	slots        [budgetSlots]int32
	newest       time.Duration // the start of the present slot
	index        int
}

func (s *lastSecond) advance(now time.Duration) {
	for n := 0; now-s.newest >= slowestTick; n++ {
		if n == budgetSlots {
			s.newest = now
			return
		}
		s.newest += slowestTick
		s.index = (s.index + 1) % budgetSlots
		s.total -= int(s.slots[s.index])
		s.slots[s.index] = 0
	}
}

func (s *lastSecond) add(bytes int) {
	s.slots[s.index] += int32(bytes)
	s.total += bytes
}

func (s *lastSecond) room() int { return s.limit - s.total }

func bytesIn(rate int64, d time.Duration) int { return int(rate * d.Microseconds() / 1e6) }

// pacer spreads bytes over time, within the congestion rate and the budget. State
// and messages are each promised half, and either may use what the other leaves.
type pacer struct {
	overhead int
	at       time.Duration
	depth    int // the most that can be saved up

	path bucket
	// A budget's rate and depth add up to it, so no one second can exceed it. A small one needs
	// more depth than that, to send a chunk, and is held by recent instead.
	budget      bucket
	budgetRate  int64
	budgetDepth int
	recent      lastSecond

	forState, forMessages bucket
	burst                 bucket
	askedAt               time.Duration // when the owner last wanted to send state
	wantedSince           time.Duration // when it first did so since it last sent any
	// patience is statePatience, and on a small budget the time to save up what messages are owed.
	patience time.Duration
	framedAt time.Duration // when a message last left
}

func newPacer(overhead int) pacer {
	return pacer{overhead: overhead, patience: statePatience, at: never, askedAt: never, wantedSince: never, framedAt: never}
}

func (p *pacer) setBudget(budget int) {
	if budget <= 0 {
		p.budgetRate = 0
		return
	}
	least := chunkPacket + p.overhead
	budget = min(max(budget, MinBudget, least*3/2), 2*maxRate)
	p.budgetDepth = max(budget/budgetSlots, least)
	if full := int64(p.budgetDepth) * 1e6; p.budgetRate == 0 || p.budget.micro > full {
		p.budget.micro = full
	}
	p.budgetRate = int64(budget - budget/budgetSlots)
	p.recent.limit = budget
}

// refill credits the time since the last call, given the bytes of messages waiting.
func (p *pacer) refill(now time.Duration, rate int64, waiting int) {
	elapsed := min(now-p.at, 10*time.Second).Truncate(time.Microsecond)
	if elapsed == 0 {
		return
	}
	tick := min(elapsed, slowestTick)
	if p.at += elapsed; now-p.at >= time.Microsecond {
		p.at, tick = now, 0 // the first call, or the first after a long pause
	}
	packet := drive.MaxPayload + p.overhead
	p.depth = max(bytesIn(rate, slowestTick), 2*packet)
	p.path.fill(rate, elapsed, p.depth)
	p.burst.fill(rate, elapsed, bytesIn(rate, max(tick, messageBurst))+packet)
	if p.budgetRate > 0 {
		p.recent.advance(now)
		p.budget.fill(p.budgetRate, elapsed, p.budgetDepth)
		rate, p.depth = min(rate, p.budgetRate), min(p.depth, p.budgetDepth)
	}
	spare := p.depth - chunkPacket - p.overhead
	if now-p.askedAt > time.Second {
		spare = 0
	}
	p.forState.fill(rate/2, elapsed, min(p.depth/2, spare))
	if waiting > 0 {
		waiting += chunkPacket - chunkSize + p.overhead
	}
	share := min(waiting, max(p.depth/2, min(p.depth, packet)))
	p.forMessages.fill(rate/2, elapsed, share)
	p.patience = statePatience
	if waiting > 0 && p.forMessages.bytes() >= share && p.smallBudget() {
		p.patience += time.Duration(share) * time.Second / time.Duration(p.budgetRate)
	}
}

// smallBudget reports one that takes longer than slowestTick to save up for a chunk.
func (p *pacer) smallBudget() bool {
	return p.budgetRate > 0 && p.budgetDepth > p.recent.limit/budgetSlots
}

// budgeted is the bytes that the budget allows now.
func (p *pacer) budgeted() int {
	if p.budgetRate == 0 {
		return maxRate
	}
	if p.smallBudget() {
		return min(p.budget.bytes(), p.recent.room())
	}
	return p.budget.bytes()
}

// ackGap spaces bare acks so that they take at most a quarter of a small budget.
func (p *pacer) ackGap() time.Duration {
	if p.budgetRate == 0 {
		return 0
	}
	return 4 * time.Duration(typicalHeader+p.overhead) * time.Second / time.Duration(p.budgetRate)
}

func (p *pacer) available() int { return min(p.path.bytes(), p.budgeted()) }

// ask notes that the owner wants to send state.
func (p *pacer) ask(now time.Duration) {
	if p.wantedSince == never || now-p.askedAt > time.Second {
		p.wantedSince = now
	}
	p.askedAt = now
}

// stateIsOverdue reports that messages must wait until some state has gone. A small rate saves
// up too little to keep a share for both at once, so they take turns.
func (p *pacer) stateIsOverdue() bool {
	return p.wantedSince != never && p.at-p.wantedSince >= p.patience && p.at-p.askedAt <= time.Second
}

func (p *pacer) stateCredit() int {
	if p.stateIsOverdue() {
		return p.available()
	}
	return p.available() - p.forMessages.bytes()
}

func (p *pacer) messageCredit() int {
	return min(max(p.available()-p.forState.bytes(), min(p.available(), p.forMessages.bytes())), p.burst.bytes())
}

// pathLimited reports whether the congestion rate, and not the budget, is running short.
func (p *pacer) pathLimited() bool {
	return p.path.bytes() < p.budgeted() && (p.path.bytes() < p.depth/2 || p.burst.bytes() < chunkPacket+p.overhead)
}

// charge pays for a packet. State is sent even on credit, but the debt is capped
// so that it cannot outlast the trouble that caused it.
func (p *pacer) charge(size, state, frames int) {
	p.path.take(size, -drive.MaxPayload)
	if p.budgetRate > 0 {
		p.budget.take(size, -int(p.budgetRate))
		p.recent.add(size)
	}
	if state > 0 {
		p.forState.take(size-frames, 0)
		p.wantedSince = never
	} else if frames > 0 {
		frames = size
	}
	p.forMessages.take(frames, 0)
	p.burst.take(frames, 0)
}
