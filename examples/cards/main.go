// Cards is Crazy Eights in a terminal: a turn-based game whose hands and stock never reach the wrong player.
//
//	go run ./examples/cards -serve -players 2
//	go run ./examples/cards -name ann   # start it again with that name to get the hand back
//	go run ./examples/cards -watch
package main

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/token"
)

func main() {
	addr := flag.String("addr", "localhost:7777", "the server's address")
	serve := flag.Bool("serve", false, "be the server")
	players := flag.Int("players", 2, "players at the server's table, 2 to 8")
	name := flag.String("name", "", "the player's lasting identity; by default a new guest")
	watch := flag.Bool("watch", false, "watch without playing")
	flag.Parse()
	if *players < 2 || *players > 8 {
		log.Fatal("-players must be from 2 to 8")
	}
	if *serve {
		room, err := newRoom(*players, tickwire.RoomConfig{})
		if err != nil {
			log.Fatal(err)
		}
		log.Fatal(host.ListenAndServe(context.Background(), *addr, room))
	}
	source := host.Dev{Addr: *addr, Player: *name}
	if *watch {
		source.Roles = token.Spectator
	}
	client, err := host.Dial(context.Background(), game, source)
	if err != nil {
		log.Fatal(err)
	}
	lines := make(chan string)
	go func() {
		for in := bufio.NewScanner(os.Stdin); in.Scan(); {
			lines <- in.Text()
		}
		close(lines)
	}()
	for shown := ""; client.Err() == nil; {
		select {
		case line, ok := <-lines:
			if !ok {
				client.Close()
				return
			}
			send(client, line)
		case <-time.After(20 * time.Millisecond):
		}
		client.Update()
		if now := describe(client); now != shown {
			shown = now
			fmt.Println(now)
		}
	}
	log.Fatal(client.Err())
}

func send(client *tickwire.Client, line string) {
	if strings.EqualFold(strings.TrimSpace(line), "again") {
		if err := again.Send(client, struct{}{}); err != nil {
			fmt.Println(err)
		}
		return
	}
	m, ok := parse(line)
	if !ok {
		fmt.Println(`type a card, such as "Qh", or "draw" or "again"`)
		return
	}
	m.Number = board.Render(client).Number
	play.Call(client, m, func(_ struct{}, err error) {
		if err != nil {
			fmt.Println(cmp.Or(tickwire.ReasonText(err), err.Error()))
		}
	})
}

func parse(line string) (move, bool) {
	line = strings.TrimSpace(line)
	for c := range card(52) {
		if strings.EqualFold(line, c.String()) {
			return move{Card: c}, true
		}
	}
	return move{Draw: true}, strings.EqualFold(line, "draw")
}

func describe(client *tickwire.Client) string {
	t := board.Render(client) // Render on both, so that the table and the hands are of one moment
	me, mine, seated := hands.Mine(client)
	switch {
	case t.Turn != 0:
	case !seated || mine.Ready:
		return "waiting for players"
	case t.Winner == me:
		return `you win; type "again"`
	case t.Winner != 0:
		return `you lose; type "again"`
	default:
		return `a player left; type "again"`
	}
	text := fmt.Sprintf("top %v", t.Top)
	for id, h := range hands.Render(client) {
		switch {
		case id == me:
			text += fmt.Sprintf(", you hold %v", h.Cards)
		case h.Away:
			text += fmt.Sprintf(", one who is away holds %d", h.Count)
		default:
			text += fmt.Sprintf(", another holds %d", h.Count)
		}
	}
	if seated && t.Turn == me {
		const notice = 10 * time.Second // a line is printed whenever the text changes
		text += fmt.Sprintf("; your turn, for under %v", (client.Until(t.Deadline) + notice).Truncate(notice))
	}
	return text
}
