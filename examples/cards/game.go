package main

import (
	"errors"
	"slices"

	"github.com/tickwire/tickwire"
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
}

type table struct {
	Top    card
	Turn   tickwire.ID // the hand to move; zero when no round is on
	Winner tickwire.ID
	Stock  []card `wire:"max=52,server"`
	Pile   []card `wire:"max=52,server"` // the cards under Top
}

type move struct {
	Draw bool
	Card card `wire:"range=0..51"`
}

var (
	game  = tickwire.NewGame("cards")
	hands = tickwire.Entity[hand](game, "hand")
	board = tickwire.Single[table](game, "table")
	play  = tickwire.Request[move, struct{}](game, "play")
)

const dealt = 5

// newRoom makes a table that deals once it has the given number of players.
func newRoom(players int, config tickwire.RoomConfig) (*tickwire.Room, error) {
	config.TickRate, config.Budget, config.MaxPlayers = 10, tickwire.BudgetTurnBased, players
	room, err := tickwire.NewRoom(game, config)
	if err != nil {
		return nil, err
	}
	room.OnJoin(func(p *tickwire.Peer) {
		// SpawnFor would also give control, and so draw the hand ahead of the table.
		room.SetOwner(hands.Spawn(room, hand{}), p)
		if len(seating(room)) == players {
			deal(room)
		}
	})
	room.OnLeave(func(*tickwire.Peer, error) { board.Get(room).Turn = 0 })
	play.Handle(room, func(from *tickwire.Peer, m move) (struct{}, error) { return struct{}{}, take(room, from, m) })
	return room, nil
}

func seating(room *tickwire.Room) (ids []tickwire.ID) {
	for id := range hands.All(room) {
		ids = append(ids, id)
	}
	return ids
}

func deal(room *tickwire.Room) {
	t := board.Get(room)
	*t = table{Turn: seating(room)[0]}
	for c := range card(52) {
		t.Pile = append(t.Pile, c)
	}
	for _, h := range hands.All(room) {
		*h = hand{}
		h.Cards, h.Count = draw(room, dealt), dealt
	}
	t.Top = draw(room, 1)[0]
}

// draw takes up to n cards, and shuffles the pile into the stock when that runs out.
func draw(room *tickwire.Room, n int) []card {
	t := board.Get(room)
	if len(t.Stock) == 0 {
		t.Stock, t.Pile = t.Pile, nil
		room.Rand().Shuffle(len(t.Stock), func(i, j int) { t.Stock[i], t.Stock[j] = t.Stock[j], t.Stock[i] })
	}
	n = min(n, len(t.Stock))
	cards := slices.Clone(t.Stock[:n])
	t.Stock = t.Stock[n:]
	return cards
}

// take makes a move, or says why it is not allowed.
func take(room *tickwire.Room, from *tickwire.Peer, m move) error {
	t := board.Get(room)
	if room.Owner(t.Turn) != from {
		return errors.New("it is not your turn")
	}
	h := hands.Get(room, t.Turn)
	switch i := slices.Index(h.Cards, m.Card); {
	case m.Draw:
		h.Cards = append(h.Cards, draw(room, 1)...)
	case i < 0:
		return errors.New("you do not hold that card")
	case !m.Card.follows(t.Top):
		return errors.New("play the same suit, the same rank, or an eight")
	default:
		h.Cards = slices.Delete(h.Cards, i, i+1)
		t.Pile, t.Top = append(t.Pile, t.Top), m.Card
	}
	if h.Count = uint8(len(h.Cards)); h.Count == 0 {
		t.Winner, t.Turn = t.Turn, 0
		return nil
	}
	seats := seating(room)
	t.Turn = seats[(slices.Index(seats, t.Turn)+1)%len(seats)]
	return nil
}
