//go:build !js

package match

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tickwire/tickwire/internal/devsecret"
)

var defaultTransport = HTTPTransport(http.DefaultClient)

func inSecurePage() bool { return false }

// HTTPTransport makes calls with client, as for a private certificate authority.
// It does not exist in a browser build.
func HTTPTransport(client *http.Client) Transport {
	return func(ctx context.Context, call Call) (int, io.ReadCloser, error) {
		request, err := http.NewRequestWithContext(ctx, call.Method, call.URL, bytes.NewReader(call.Body))
		if err != nil {
			return 0, nil, err
		}
		if call.Bearer != "" {
			request.Header.Set("Authorization", "Bearer "+call.Bearer)
		}
		if call.Body != nil {
			request.Header.Set("Content-Type", "application/json")
		}
		if strings.HasSuffix(call.URL, guestsPath) {
			// Only a development matchmaker needs this, and its refusal says what to do.
			if proof, _ := devsecret.Prove(call.URL); proof != "" {
				request.Header.Set(devsecret.Header, proof)
			}
		}
		response, err := client.Do(request)
		if err != nil {
			return 0, nil, err
		}
		return response.StatusCode, response.Body, nil
	}
}
