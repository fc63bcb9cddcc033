package matchmaker

import (
	"cmp"
	"maps"

	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/internal/store"
)

func (t *txn) queue(c *caller, request match.Request) (match.Ticket, error) {
	p := t.actor(c.player)
	lobby := t.lobbies.get(p.Lobby)
	if lobby != nil {
		request.Mode, request.Pool = cmp.Or(request.Mode, lobby.Mode), cmp.Or(request.Pool, lobby.Pool)
	}
	mode, err := t.s.mode(request.Mode)
	if err = firstError(err, checkPings(request.Pings), checkTags("attributes", request.Attributes, maxTags)); err != nil {
		return match.Ticket{}, err
	}
	if err := mode.checkPool(request.Pool, true); err != nil {
		return match.Ticket{}, err
	}
	request.Mode = mode.Name
	switch held := t.heldTicket(p); {
	case held == nil:
	case held.Mode == request.Mode && held.Pool == request.Pool && maps.Equal(held.Attributes, request.Attributes):
		t.resume(held)
		t.players.put(p.ID, p)
		return ticketView(held, p), nil
	case held.Paused:
		t.dropPausedTicket(p)
	default:
		return match.Ticket{}, refuse(match.ErrBusy, "you are queued for something else; cancel that first")
	}
	if p.Match != "" {
		return match.Ticket{}, refuse(match.ErrBusy, "you are in a match; finish or leave it first")
	}
	if t.s.stats.tickets.Load() >= int64(t.s.cfg.Limits.Tickets) {
		return match.Ticket{}, refuse(match.ErrFull, "the queues are full; try again later")
	}
	ticket := &store.Ticket{ID: t.newID(), Request: request, Since: t.now}
	members := []match.Member{{Player: p.Player}}
	if lobby != nil {
		if err := t.queueParty(p, lobby, mode, ticket); err != nil {
			return match.Ticket{}, err
		}
		members = lobby.Members
	}
	for _, member := range members {
		if err := t.checkCooldown(member.Player); err != nil {
			return match.Ticket{}, err
		}
		ticket.Players = append(ticket.Players, t.participant(mode, member.Player))
		queued := t.player(member.ID)
		queued.Ticket, queued.Notice = ticket.ID, ""
		t.savePlayer(queued)
	}
	t.tx.Tickets().Put(ticket.ID, ticket)
	t.count("ticket_created")
	t.onCommit(func() { t.s.stats.tickets.Add(1) })
	return ticketView(ticket, p), nil
}

// queueParty makes the ticket a lobby's. Being ready is each member's consent.
func (t *txn) queueParty(owner *store.Player, lobby *store.Lobby, mode *Mode, ticket *store.Ticket) error {
	switch {
	case lobby.Owner != owner.ID:
		return refuse(match.ErrBusy, "you are in a lobby, and only its owner can queue it; leave it to queue alone")
	case lobby.Mode != mode.Name:
		return refuse(match.ErrConflict, "the lobby is set to %q; change its settings first", lobby.Mode)
	case len(lobby.Members) > mode.TeamSize:
		return refuse(match.ErrConflict, "a party of %d does not fit a team of %d", len(lobby.Members), mode.TeamSize)
	}
	if err := checkReady(lobby); err != nil {
		return err
	}
	pings, ok := worstPings(ticket.Pings, lobby.Members)
	if !ok {
		return refuse(match.ErrConflict, "there is no region that every member has a ping to")
	}
	ticket.Lobby, ticket.Pings = lobby.Code, pings
	lobby.State = match.LobbyQueued
	t.saveLobby(lobby)
	return nil
}

// worstPings returns the worst ping to each region that all who measured reached.
func worstPings(own match.Pings, members []match.Member) (worst match.Pings, ok bool) {
	worst = maps.Clone(own)
	for _, member := range members {
		if len(member.Pings) == 0 {
			continue
		}
		if len(worst) == 0 {
			worst = maps.Clone(member.Pings)
		}
		for region, ms := range worst {
			if theirs, reached := member.Pings[region]; reached {
				worst[region] = max(ms, theirs)
			} else {
				delete(worst, region)
			}
		}
		if len(worst) == 0 {
			return nil, false
		}
	}
	return worst, true
}

// heldTicket returns a player's ticket, from the queue or from a starting match.
func (t *txn) heldTicket(p *store.Player) *store.Ticket {
	if p.Ticket == "" {
		return nil
	}
	if m := t.matches.get(p.Match); m != nil {
		for i := range m.Tickets {
			if m.Tickets[i].ID == p.Ticket {
				return &m.Tickets[i]
			}
		}
	}
	return t.tx.Tickets().Get(p.Ticket)
}

func ticketView(ticket *store.Ticket, holder *store.Player) match.Ticket {
	return match.Ticket{ID: ticket.ID, Mode: ticket.Mode, Players: playerIDs(ticket), Since: ticket.Since, Starting: holder.Match != "", Paused: ticket.Paused}
}

func playerIDs(ticket *store.Ticket) []string {
	ids := make([]string, len(ticket.Players))
	for i, p := range ticket.Players {
		ids[i] = p.ID
	}
	return ids
}

func (t *txn) cancel(c *caller, _ none) (none, error) {
	p := t.actor(c.player)
	if m := t.matches.get(p.Match); m != nil && m.State == match.Playing {
		return none{}, refuse(match.ErrBusy, "the match has already begun")
	}
	t.withdraw(p, "ticket_cancelled")
	t.savePlayer(p)
	return none{}, nil
}

// withdraw takes a player, and so their party, out of the queue. Nobody has been
// told of a match that is still starting, so that can be called off too.
func (t *txn) withdraw(p *store.Player, event string) {
	if m := t.matches.get(p.Match); m != nil && m.State == match.Starting {
		t.callOff(m, match.Cancelled)
	}
	if ticket := t.heldTicket(p); ticket != nil {
		t.tx.Tickets().Delete(ticket.ID)
		for _, member := range ticket.Players {
			dropped := t.player(member.ID)
			dropped.Ticket, dropped.Notice = "", match.Cancelled
			t.savePlayer(dropped)
		}
		t.setLobbyState(ticket.Lobby, match.LobbyOpen, "")
		t.count(event)
	}
	p.Notice = ""
}

func (t *txn) status(c *caller, _ none) (match.Status, error) {
	p := t.player(c.player.ID)
	status := match.Status{Player: c.player, Notice: p.Notice}
	if ticket := t.heldTicket(p); ticket != nil {
		status.Ticket = new(ticketView(ticket, p))
	}
	if l := t.lobbies.get(p.Lobby); l != nil {
		status.Lobby = &l.Lobby
	}
	if m := t.matches.get(p.Match); m != nil && m.State == match.Playing {
		status.Match = &m.Match
	}
	if m := t.matches.get(p.Last); m != nil {
		status.Last = &m.Match
	}
	if p.Ticket == "" && p.Match == "" {
		status.QueueAfter = t.queueAfter(p.ID)
	}
	return status, nil
}

func (t *txn) resumedStatus(c *caller, _ none) (match.Status, error) {
	t.resume(t.heldTicket(t.player(c.player.ID)))
	return t.status(c, none{})
}
