package match

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"
)

var errMixedContent = errors.New("a page served over HTTPS may not ping an http:// URL (mixed content); give the region an https:// one")

// MeasurePings times a few requests to each region that has a PingURL, and
// keeps the quickest, which has no handshake in it. A region that does not
// answer within two seconds is left out.
//
// It fails if no region answers, or if the browser forbids one, since the player could
// then be sent far from home. It still returns the pings that it has.
func (c *Client) MeasurePings(ctx context.Context) (Pings, error) {
	info, err := c.Info(ctx)
	if err != nil {
		return nil, err
	}
	measuring, stop := context.WithTimeout(ctx, 2*time.Second)
	defer stop()
	var (
		pings    = Pings{}
		failures []error
		mu       sync.Mutex
		wg       sync.WaitGroup
	)
	for _, region := range info.Regions {
		if region.PingURL == "" {
			continue
		}
		wg.Go(func() {
			ms, err := c.pingRegion(measuring, region.PingURL)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures = append(failures, fmt.Errorf("region %q: %w", region.Name, err))
			} else {
				pings[region.Name] = ms
			}
		})
	}
	wg.Wait()
	switch err := errors.Join(failures...); {
	case ctx.Err() != nil:
		return pings, ctx.Err()
	case errors.Is(err, errMixedContent):
		return pings, &Error{ErrInvalid, "measuring pings: " + err.Error()}
	case err != nil && len(pings) == 0:
		return pings, &Error{ErrUnavailable, "no region answered a ping: " + err.Error()}
	}
	return pings, nil
}

// pingRegion tries a plain URL even from a secure page, since most browsers allow one on
// loopback. A refusal is immediate, and leaves time to try the same address with TLS.
func (c *Client) pingRegion(ctx context.Context, url string) (ms int, err error) {
	ms, err = c.ping(ctx, url)
	address, plain := strings.CutPrefix(url, "http://")
	if err == nil || !plain || !inSecurePage() {
		return ms, err
	}
	if ms, err = c.ping(ctx, "https://"+address); err != nil {
		return 0, fmt.Errorf("%s: %w", url, errMixedContent)
	}
	return ms, nil
}

func (c *Client) ping(ctx context.Context, url string) (ms int, err error) {
	ms = math.MaxInt
	for try := range 3 {
		start := time.Now()
		_, body, err := c.transport()(ctx, Call{Method: "GET", URL: url, Opaque: true})
		if err != nil && try == 0 {
			return 0, err
		} else if err != nil {
			break
		}
		ms = min(ms, int(time.Since(start).Milliseconds()))
		_, _ = io.CopyN(io.Discard, body, 4096) // so that the connection is used again
		_ = body.Close()
	}
	return ms, nil
}
