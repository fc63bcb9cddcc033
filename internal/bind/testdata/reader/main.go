// Command reader prints the nanoseconds that Go takes to read the crowd on a frame, at the 10th percentile.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/host"
	"github.com/tickwire/tickwire/internal/bind/testdata/quest"
)

func main() {
	dialer := host.Dialer{Client: tickwire.ClientConfig{Join: quest.Hello.Ask(quest.Knock{"reader"})}}
	client, err := dialer.Dial(context.Background(), quest.Game, host.Dev{Addr: os.Args[1], Room: "crowd"})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	var times []time.Duration
	for len(times) < 600 && client.Err() == nil {
		time.Sleep(4 * time.Millisecond)
		client.Update()
		start, count := time.Now(), 0
		for _, p := range quest.Crowd.Render(client) {
			if p.X+p.Y >= 0 {
				count++
			}
		}
		if count == 1000 {
			times = append(times, time.Since(start))
		}
	}
	slices.Sort(times)
	fmt.Println(times[len(times)/10].Nanoseconds())
}
