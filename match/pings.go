package match

import (
	"context"
	"io"
	"sync"
	"time"
)

// MeasurePings times a few requests to each region that has a PingURL, and
// keeps the quickest, which has no handshake in it. A region that does not
// answer within two seconds is left out.
func (c *Client) MeasurePings(ctx context.Context) (Pings, error) {
	info, err := c.Info(ctx)
	if err != nil {
		return nil, err
	}
	measuring, stop := context.WithTimeout(ctx, 2*time.Second)
	defer stop()
	var (
		pings = Pings{}
		mu    sync.Mutex
		wg    sync.WaitGroup
	)
	for _, region := range info.Regions {
		if region.PingURL == "" {
			continue
		}
		wg.Go(func() {
			for range 3 {
				start := time.Now()
				_, body, err := c.transport()(measuring, Call{Method: "GET", URL: region.PingURL, Opaque: true})
				if err != nil {
					return
				}
				took := int(time.Since(start).Milliseconds())
				_, _ = io.CopyN(io.Discard, body, 4096) // so that the connection is used again
				_ = body.Close()
				mu.Lock()
				if best, ok := pings[region.Name]; !ok || took < best {
					pings[region.Name] = took
				}
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	return pings, ctx.Err()
}
