package main

import (
	"errors"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/token"
)

// A card is 0 to 51: thirteen ranks in each of four suits.
type card uint8

func (c card) rank() card { return c % 13 }
func (c card) suit() card { return c / 13 }

func (c card) String() string { return string([]byte{"23456789TJQKA"[c.rank()], "cdhs"[c.suit()]}) }

// follows reports whether c may be laid on top. Eights are wild.
func (c card) follows(top card) bool {
	const eight = 6
	return c.rank() == eight || c.rank() == top.rank() || c.suit() == top.suit()
}

type hand struct {
	Count uint8  `wire:"range=0..52"`
	Cards []card `wire:"max=52,owner"`
	Ready bool   // for the next round
	Away  bool
}

type table struct {
	Top      card
	Turn     tickwire.ID // the hand to move; zero when no round is on
	Number   uint32      // of this turn
	Deadline uint64      // the tick on which the turn is lost
	Winner   tickwire.ID
	Stock    []card `wire:"max=52,server"`
	Pile     []card `wire:"max=52,server"` // the cards under Top
}

type move struct {
	// Number is the turn that the player saw, so that a late move is not made on a later one.
	Number uint32
	Draw   bool
	Card   card `wire:"range=0..51"`
}

var (
	game  = tickwire.NewGame("cards")
	hands = tickwire.Entity[hand](game, "hand")
	board = tickwire.Single[table](game, "table")
	play  = tickwire.Request[move, struct{}](game, "play")
	again = tickwire.Command[struct{}](game, "again", tickwire.ToServer())
)

const (
	dealt    = 5
	turnTime = 30 * time.Second
)

// dealer runs one room's table.
type dealer struct {
	room    *tickwire.Room
	players int
	clock   *tickwire.Timer
}

// newRoom makes a table that deals once it has the given number of players.
func newRoom(players int, config tickwire.RoomConfig) (*tickwire.Room, error) {
	config.TickRate, config.Budget, config.MaxPlayers = 10, tickwire.BudgetTurnBased, players
	config.ResumeWindow = 5 * time.Minute // the clock keeps the game going meanwhile
	room, err := tickwire.NewRoom(game, config)
	if err != nil {
		return nil, err
	}
	d := &dealer{room: room, players: players}
	room.OnJoin(func(p *tickwire.Peer) {
		if p.Roles().Has(token.Player) { // the others watch
			hands.SpawnOwned(p, hand{})
			d.ready(p)
		}
	})
	again.Handle(room, func(from *tickwire.Peer, _ struct{}) { d.ready(from) })
	play.Handle(room, func(from *tickwire.Peer, m move) (struct{}, error) { return struct{}{}, d.take(from, m) })
	room.OnAway(showPresence)
	room.OnBack(func(p *tickwire.Peer, _ tickwire.Return) { showPresence(p) })
	room.OnLeave(func(p *tickwire.Peer, _ error) {
		if _, h := hands.Of(p); h != nil && board.Get(room).Turn != 0 {
			d.finish(0)
		}
	})
	return room, nil
}

func showPresence(p *tickwire.Peer) {
	if _, h := hands.Of(p); h != nil {
		h.Away = p.Away()
	}
}

// ready deals once every place at the table wants a round.
func (d *dealer) ready(p *tickwire.Peer) {
	if _, h := hands.Of(p); h != nil && board.Get(d.room).Turn == 0 {
		h.Ready = true
	}
	waiting := d.players
	for _, h := range hands.PeekAll(d.room) {
		if h.Ready {
			waiting--
		}
	}
	if waiting == 0 {
		d.deal()
	}
}

func (d *dealer) deal() {
	t := board.Get(d.room)
	*t = table{Number: t.Number}
	for c := range card(52) {
		t.Pile = append(t.Pile, c)
	}
	for _, h := range hands.All(d.room) {
		*h = hand{Cards: d.draw(dealt), Count: dealt, Away: h.Away}
	}
	t.Top = d.draw(1)[0]
	d.nextTurn()
}

// draw takes up to n cards, and shuffles the pile into the stock when that runs out.
func (d *dealer) draw(n int) []card {
	t := board.Get(d.room)
	if len(t.Stock) == 0 {
		t.Stock, t.Pile = t.Pile, nil
		d.room.Rand().Shuffle(len(t.Stock), func(i, j int) { t.Stock[i], t.Stock[j] = t.Stock[j], t.Stock[i] })
	}
	n = min(n, len(t.Stock))
	cards := slices.Clone(t.Stock[:n])
	t.Stock = t.Stock[n:]
	return cards
}

// nextTurn passes the turn on. A player who lets its time run out draws a card.
func (d *dealer) nextTurn() {
	var seats []tickwire.ID
	for id := range hands.PeekAll(d.room) {
		seats = append(seats, id)
	}
	t := board.Get(d.room)
	t.Turn, t.Number = seats[(slices.Index(seats, t.Turn)+1)%len(seats)], t.Number+1
	late, number := d.room.Owner(t.Turn), t.Number
	d.clock.Stop()
	d.clock = d.room.After(turnTime, func() { _ = d.take(late, move{Number: number, Draw: true}) })
	t.Deadline = d.clock.Due()
}

func (d *dealer) finish(winner tickwire.ID) {
	t := board.Get(d.room)
	t.Winner, t.Turn = winner, 0
	d.clock.Stop()
}

// take makes a move, or says why it is not allowed.
func (d *dealer) take(from *tickwire.Peer, m move) error {
	t := board.Get(d.room)
	if d.room.Owner(t.Turn) != from {
		return errors.New("it is not your turn")
	}
	h := hands.Get(d.room, t.Turn)
	switch i := slices.Index(h.Cards, m.Card); {
	case m.Number != t.Number:
		return errors.New("that turn has passed")
	case m.Draw:
		h.Cards = append(h.Cards, d.draw(1)...)
	case i < 0:
		return errors.New("you do not hold that card")
	case !m.Card.follows(t.Top):
		return errors.New("play the same suit, the same rank, or an eight")
	default:
		h.Cards = slices.Delete(h.Cards, i, i+1)
		t.Pile, t.Top = append(t.Pile, t.Top), m.Card
	}
	if h.Count = uint8(len(h.Cards)); h.Count == 0 {
		d.finish(t.Turn)
	} else {
		d.nextTurn()
	}
	return nil
}
