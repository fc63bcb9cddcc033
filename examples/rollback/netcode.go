package main

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/host/peer"
	"github.com/tickwire/tickwire/rollback"
)

// play is all of the game's netcode.
func play(code string, network peer.Config, read func() Hands, draw func(rope *Rope, player int)) error {
	session, err := rollback.New(rollback.Game[Rope, Hands]{Name: "tug of war", Step: step}, rollback.Config{Players: 2})
	if err != nil {
		return err
	}
	var match *peer.Match
	if code == "" {
		match, err = peer.Create(session, network)
	} else {
		match, err = peer.Join(session, code, network)
	}
	if err != nil {
		return err
	}
	defer match.Close()
	fmt.Println("The join code is", match.Code())
	for frames := time.Tick(time.Second / 60); err == nil && !session.State().endedBy(session.Agreed()); <-frames {
		err = session.Update(read())
		draw(session.State(), session.Player(0))
	}
	return err
}
