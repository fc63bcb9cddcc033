//go:build js

// Command pinger shows the outcome of MeasurePings for the matchmaker in the page's query.
package main

import (
	"context"
	"fmt"
	"syscall/js"

	"github.com/tickwire/tickwire/match"
)

func main() {
	location := js.Global().Get("location")
	client := &match.Client{URL: location.Get("origin").String() + "/" + location.Get("search").String()[1:]}
	pings, err := client.MeasurePings(context.Background())
	js.Global().Set("outcome", fmt.Sprint(len(pings), err))
}
