// Cards is Crazy Eights in a terminal: a turn-based game whose hands and stock never reach the wrong player.
//
//	go run ./examples/cards -serve -players 2
//	go run ./examples/cards
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
)

func main() {
	addr := flag.String("addr", "localhost:7777", "the server's address")
	serve := flag.Bool("serve", false, "be the server")
	players := flag.Int("players", 2, "players at the server's table, 2 to 8")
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
	client, err := host.Dial(context.Background(), game, host.DevServer(*addr))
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
	m, ok := parse(line)
	if !ok {
		fmt.Println(`type a card, such as "Qh", or "draw"`)
		return
	}
	play.Call(client, m, func(_ struct{}, err error) {
		if err != nil {
			fmt.Println(tickwire.ReasonText(err))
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
	t := board.Render(client)
	me, mine, seated := hands.Mine(client)
	switch {
	case seated && t.Winner == me:
		return "you win"
	case t.Winner != 0:
		return "you lose"
	case !seated || t.Turn == 0:
		return "waiting for players"
	}
	var others []uint8
	for id, h := range hands.Render(client) {
		if id != me {
			others = append(others, h.Count)
		}
	}
	text := fmt.Sprintf("top %v, you hold %v, the others hold %v", t.Top, mine.Cards, others)
	if t.Turn == me {
		text += "; your turn"
	}
	return text
}
