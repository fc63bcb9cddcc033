// Package agones runs a fleet on Agones, through its two REST APIs: game servers
// call their Sidecar, and the matchmaker calls the Allocator service.
//
// It is written against Agones's OpenAPI files and tested against a stand-in for
// them. It has not run on a cluster.
//
// # On a cluster
//
//   - To give each version of a game its own Fleet, write fleet=sprint-{pool} in the matchmaker's --agones, and list
//     the pools in each mode. {mode} works too. With --agones, servers that register themselves get no matches.
//   - For players on an https page, set [Sidecar].Endpoints, since the default is UDP and plain WebSocket.
//   - Make terminationGracePeriodSeconds longer than a match, and put ResultDir on a volume that later pods mount too.
//
// A server shuts down by itself if its match is called off, or if it is marked Shutdown or Unhealthy while it waits.
//
// If the allocator has no server ready (429, or the status that the installation chose), the tickets wait again, and
// for 3 s look to other regions. Contention (409) gets two more tries. After any other failure the tickets wait again,
// and after 5 in a row, or 5 s of silence, the region rests for 3 s for that mode and pool.
package agones

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// The annotations that the Allocator puts on a GameServer.
const (
	matchAnnotation  = "tickwire.dev/match"
	regionAnnotation = "tickwire.dev/region"
)

// Error is a refusal from Agones.
type Error struct {
	// Status is the HTTP status, and Code the gRPC code that it stands for.
	Status  int    `json:"-"`
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// Error describes the refusal.
func (e *Error) Error() string { return fmt.Sprintf("agones: %s (HTTP %d)", e.Message, e.Status) }

// The gRPC codes that the allocator gives a meaning.
const (
	codeResourceExhausted = 8
	codeAborted           = 10
)

const maxResponse = 1 << 20

func call(ctx context.Context, client *http.Client, method, url string, in, out any) error {
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in) // only maps and strings
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("agones: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("agones: %w", err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponse))
	if response.StatusCode != http.StatusOK {
		refusal := &Error{Status: response.StatusCode}
		if json.Unmarshal(data, refusal) != nil || refusal.Message == "" {
			refusal.Message = fmt.Sprintf("%.200q", strings.TrimSpace(string(data)))
		}
		return refusal
	}
	if err == nil && out != nil {
		err = json.Unmarshal(data, out)
	}
	if err != nil {
		return fmt.Errorf("agones: reading the answer of %s: %w", request.URL.Redacted(), err)
	}
	return nil
}
