// Command rollback is a tug of war between two terminals. Press Enter to pull.
//
//	go run ./examples/rollback          # prints a join code
//	go run ./examples/rollback CODE     # in the other terminal
//
// game.go has the rules, and netcode.go all of the networking.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/invite"
)

func main() {
	var network peer.Config
	address := flag.String("address", "localhost:7790", "where the first player listens, if there is no relay")
	flag.StringVar(&network.Relay, "relay", "", "meet through the relay at this `host:port`")
	flag.StringVar(&network.Net, "net", "", "add a bad network, such as rtt=150ms,loss=5%")
	flag.Parse()
	switch {
	case network.Relay != "":
	case flag.NArg() == 0:
		network.Listen = *address
	default:
		network.Peer = *address
	}

	// With the same identity, a player who quits can run the command again and have their seat back.
	if folder, err := os.UserConfigDir(); err == nil {
		if network.Identity, err = invite.LoadIdentity(filepath.Join(folder, "tickwire", "tug-identity")); err != nil {
			log.Print(err)
		}
	}

	presses := make(chan Hands)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			presses <- Hands{Pull: true}
		}
	}()
	read := func() (hands Hands) {
		select {
		case hands = <-presses:
		default:
		}
		return hands
	}
	shown, won := "", false
	draw := func(rope *Rope, player int) {
		if picture := rope.picture(player); player >= 0 && picture != shown {
			shown, won = picture, (rope.Knot > 0) == (player == 1)
			fmt.Println(picture)
		}
	}

	if err := play(flag.Arg(0), network, read, draw); err != nil {
		log.Fatal(err)
	}
	if won {
		fmt.Println("You win.")
	} else {
		fmt.Println("You lose.")
	}
}
