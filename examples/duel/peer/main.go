// Command peer plays one round of the duel as a bot, over a real network, and prints the
// frame that decided it and the hash of the state there.
//
//	go run ./examples/duel/peer --listen localhost:7779         # prints a join code
//	go run ./examples/duel/peer --peer localhost:7779 CODE      # joins it directly
//	go run ./examples/duel/peer --relay localhost:7777 CODE     # joins a page of "tickwire demo duel"
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tickwire/tickwire/examples/duel"
	"github.com/tickwire/tickwire/examples/duel/play"
	"github.com/tickwire/tickwire/invite"
	"github.com/tickwire/tickwire/rollback"
)

func main() {
	var config play.Config
	network := &config.Network
	flag.StringVar(&network.Relay, "relay", "", "meet through the relay at this `host:port`")
	flag.BoolVar(&network.RelayOnly, "relay-only", false, "stay on the relay, even if there is a direct path")
	flag.StringVar(&network.Listen, "listen", "", "the UDP `address` to bind; with no relay, the others dial it")
	flag.StringVar(&network.Peer, "peer", "", "with no relay, the `host:port` of the peer that listens")
	flag.StringVar(&network.Net, "net", "", "add a bad network, as a `spec` such as rtt=100ms,loss=5%")
	flag.DurationVar(&network.Timeout, "timeout", 10*time.Second, "how long to wait for a silent peer")
	flag.BoolVar(&config.SuddenDeath, "sudden-death", false, "play the short rules; all peers must agree")
	identity := flag.String("identity", identityFile(), "the `file` that lets this peer rejoin after a crash; empty for none")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: peer [flags] [CODE]\n\nPlays a duel as a bot. It joins the match with that code, or creates one.")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() > 1 {
		fmt.Fprintln(os.Stderr, "Put the flags first, and the join code last, with no spaces in it.")
		os.Exit(2)
	}
	config.Code, config.Session.InputTimeout, network.ConnectTimeout = flag.Arg(0), network.Timeout, network.Timeout
	log.SetFlags(0)
	if *identity != "" {
		var err error
		if network.Identity, err = invite.LoadIdentity(*identity); err != nil {
			log.Fatal(err)
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, config); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

func identityFile() string {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(folder, "tickwire", "duel-identity")
}

func run(ctx context.Context, config play.Config) error {
	peer, err := play.Connect(config)
	if err != nil {
		return err
	}
	defer peer.Network.Close()
	if err := peer.Network.Wait(ctx); err != nil {
		return err
	}
	if addr := peer.Network.Addr(); config.Network.Listen != "" {
		log.Printf("listening on addr=%s", addr)
	}
	log.Printf("the join code is %s", peer.Network.Code())
	ending, err := fight(ctx, peer)
	if err == nil {
		fmt.Println(ending)
	}
	return err
}

// fight plays until every peer knows how the round ended.
func fight(ctx context.Context, peer *play.Peer) (play.Ending, error) {
	bot, path, abandoned := duel.NewBot(rand.Uint64()), "", false
	peer.OnLeave(func(int, uint64, error) { abandoned = true })
	for ticks := time.Tick(time.Second / 60); ctx.Err() == nil; <-ticks {
		err := peer.Update(bot.Input(peer.State(), peer.Player(0)))
		switch ending, over := peer.Ending(); {
		case over && (peer.Agreed() > ending.Frame || abandoned || errors.Is(err, rollback.ErrEnded)):
			return ending, nil
		case err != nil:
			return play.Ending{}, err
		case abandoned:
			return play.Ending{}, errors.New("the other player left before the round was over")
		}
		for _, other := range peer.Players(nil) {
			if peer.Status() == rollback.Playing && other.Connected && !other.Local && other.Path != path {
				path = other.Path
				log.Printf("playing as player %d, on a %s path", peer.Player(0)+1, path)
			}
		}
	}
	return play.Ending{}, ctx.Err()
}
