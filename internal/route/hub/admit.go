package hub

import (
	"cmp"
	"crypto/subtle"
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/internal/route/frame"
)

const (
	// A cookie is good for the rest of its period and all of the next.
	cookiePeriod      = 10 * time.Second
	openTicketSeconds = 60
	// In a full room, a member this silent gives way. It is often the newcomer's own
	// earlier process.
	evictAfter = 3 * time.Second
)

func (h *Hub) cookie(period time.Duration, addr frame.Addr) frame.Cookie {
	b := binary.BigEndian.AppendUint64(h.out, uint64(period))
	b = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint64(b, addr.Conn), addr.Socket)
	return h.own.Sign("cookie", frame.AppendAddr(b, addr.IP))
}

func (h *Hub) proven(now time.Duration, addr frame.Addr, cookie frame.Cookie) bool {
	for age := range time.Duration(2) {
		if want := h.cookie(now/cookiePeriod-age, addr); subtle.ConstantTimeCompare(want[:], cookie[:]) == 1 {
			return true
		}
	}
	return false
}

func (h *Hub) knock(now time.Duration, from frame.Addr, b []byte) {
	knock, ok := frame.ReadKnock(b)
	switch {
	case !ok:
		h.stats.Malformed++
	case knock.Version != frame.Version:
		h.send(from, frame.Refusal{Nonce: knock.Nonce, Cause: frame.WrongVersion}.Append(h.out))
	default:
		challenge := frame.Challenge{Nonce: knock.Nonce, Cookie: h.cookie(now/cookiePeriod, from), Occupied: h.rooms[knock.Room] != nil}
		if len(h.cfg.Keys) == 0 {
			challenge.Ticket = h.own.Ticket(knock.Room, h.cfg.Unix(now)+openTicketSeconds)
		}
		h.send(from, challenge.Append(h.out))
	}
}

func (h *Hub) join(now time.Duration, from frame.Addr, b []byte) {
	join, ok := frame.ReadJoin(b)
	if !ok {
		h.stats.Malformed++
		return
	}
	if !h.proven(now, from, join.Cookie) {
		h.stats.Unproven++
		return
	}
	m, cause := h.admit(now, from, join)
	if cause != 0 {
		h.countRefusal(cause)
		h.send(from, frame.Refusal{Nonce: join.Nonce, Cause: cause}.Append(h.out))
		return
	}
	if m.addr != from {
		return // a late Join from where the member used to be
	}
	m.heard, m.serial = now, max(m.serial, join.Serial)
	welcome := frame.Welcome{Nonce: join.Nonce, Tag: m.tag, Host: h.cfg.Host, Arbiter: m.room.arbiter.ID}
	if from.Conn == 0 {
		welcome.Observed = from.IP
	}
	h.send(from, welcome.Append(h.out))
}

func (h *Hub) countRefusal(cause frame.Cause) {
	switch cause {
	case frame.BadTicket:
		h.stats.BadTickets++
	case frame.ExpiredTicket:
		h.stats.ExpiredTickets++
	case frame.NoRoom:
		h.stats.NoRoom++
	default:
		h.stats.OverLimit++
	}
}

func (h *Hub) admit(now time.Duration, from frame.Addr, join frame.Join) (*member, frame.Cause) {
	name := join.Ticket.Room()
	r := h.rooms[name]
	crowded := h.crowds[network(from)] >= h.cfg.MaxPeersPerIP
	// A member may move after its ticket has expired or its key has been retired, or
	// a long match could not survive a change of address.
	if m := r.claimant(join.Claim); m != nil {
		if m.addr != from && join.Serial > m.serial {
			if crowded && network(from) != network(m.addr) {
				return nil, frame.RelayFull
			}
			h.stats.Moves++
			h.count(m.addr, -1)
			h.count(from, 1)
			m.addr = from
		}
		return m, 0
	}
	switch {
	case !slices.ContainsFunc(h.issuers, func(s *frame.Signer) bool { return s.Minted(join.Ticket) }):
		return nil, frame.BadTicket
	case h.cfg.Unix(now) >= join.Ticket.Expires():
		return nil, frame.ExpiredTicket
	case r == nil && (!join.Create || h.cfg.Only != frame.Room{} && h.cfg.Only != name):
		return nil, frame.NoRoom
	case crowded || r == nil && len(h.rooms) >= h.cfg.MaxRooms:
		return nil, frame.RelayFull
	case r == nil:
		r = &room{name: name}
	case r.count >= h.cfg.MaxPeers && !h.makeRoom(now, r, join):
		return nil, frame.RoomFull
	}
	m := h.add(r, from, join.Claim)
	if join.Spectator {
		m.spectator = h.stats.Joins
	}
	return m, 0
}

// makeRoom drops a silent member of a full room or, for a player, the newest spectator.
func (h *Hub) makeRoom(now time.Duration, r *room, join frame.Join) bool {
	// A full room has no free slot, so none is nil.
	quietest := slices.MinFunc(r.slots, func(a, b *member) int { return cmp.Compare(a.heard, b.heard) })
	newest := slices.MaxFunc(r.slots, func(a, b *member) int { return cmp.Compare(a.spectator, b.spectator) })
	switch {
	case now-quietest.heard >= evictAfter:
		h.stats.Expired++
		h.remove(quietest)
	case newest.spectator != 0 && !join.Spectator:
		h.stats.OverLimit++
		h.remove(newest)
	default:
		return false
	}
	return true
}

// Reside keeps the hub's own node in the room that Config.Only names, and returns its tag.
func (h *Hub) Reside(now time.Duration, addr frame.Addr) frame.Tag {
	m := h.resident
	if m == nil || h.members[m.tag] != m {
		r := cmp.Or(h.rooms[h.cfg.Only], &room{name: h.cfg.Only})
		if r.count >= h.cfg.MaxPeers {
			h.remove(r.slots[0])
		}
		var claim frame.Claim
		_, _ = h.random.Read(claim[:])
		m = h.add(r, addr, claim)
	}
	h.resident, m.heard = m, now
	return m.tag
}

func (r *room) claimant(claim frame.Claim) *member {
	if r == nil {
		return nil
	}
	for _, m := range r.slots {
		if m != nil && subtle.ConstantTimeCompare(m.claim[:], claim[:]) == 1 {
			return m
		}
	}
	return nil
}

func (h *Hub) add(r *room, addr frame.Addr, claim frame.Claim) *member {
	for r.arbiter.ID == 0 {
		r.arbiter.ID = h.random.Uint64()
	}
	slot := slices.Index(r.slots, nil)
	if slot < 0 {
		slot, r.slots = len(r.slots), append(r.slots, nil)
	}
	m := &member{room: r, slot: uint8(slot), addr: addr, claim: claim}
	for m.tag == 0 || h.members[m.tag] != nil {
		m.tag = frame.Tag(h.random.Uint64())
	}
	h.rooms[r.name], h.members[m.tag], r.slots[slot] = r, m, m
	r.count++
	h.count(addr, 1)
	h.stats.Joins++
	return m
}

func (h *Hub) remove(m *member) {
	delete(h.members, m.tag)
	h.count(m.addr, -1)
	m.room.slots[m.slot] = nil
	if m.room.count--; m.room.count == 0 {
		delete(h.rooms, m.room.name)
	}
}

func (h *Hub) count(addr frame.Addr, change int) {
	key := network(addr)
	if h.crowds[key] += change; h.crowds[key] == 0 {
		delete(h.crowds, key)
	}
}

// network returns what one subscriber has: an IPv4 address, or an IPv6 /64.
func network(addr frame.Addr) frame.Addr {
	ip := addr.IP.Addr()
	if !ip.IsValid() {
		return addr
	}
	prefix, _ := ip.Prefix(min(ip.BitLen(), 64))
	return frame.Addr{IP: netip.AddrPortFrom(prefix.Addr(), 0)}
}
