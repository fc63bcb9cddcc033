package match

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"strings"
	"time"
)

// Call is one HTTP request.
type Call struct {
	Method, URL string
	// Bearer, if set, goes in the Authorization header.
	Bearer string
	// Body, if set, is JSON.
	Body []byte
	// Opaque says that only the time taken matters, so a browser needs no CORS.
	Opaque bool
}

// Transport makes a Call, and returns as soon as the response's header is in.
// The caller closes the body, whose reads must end when ctx does.
type Transport func(ctx context.Context, call Call) (status int, body io.ReadCloser, err error)

const (
	maxResponse = 16 << 20
	callTimeout = 15 * time.Second
	attempts    = 4
	// The matchmaker ends each stream well within this, so a longer one is dead.
	streamTimeout = 20 * time.Second
)

func (c *Client) transport() Transport {
	if c.Transport != nil {
		return c.Transport
	}
	return defaultTransport
}

// open returns the body of a successful response.
func (c *Client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	if c.Transport == nil && !strings.HasPrefix(c.URL, "http://") && !strings.HasPrefix(c.URL, "https://") {
		return nil, &Error{ErrInvalid, "the matchmaker's URL must start with http:// or https://"}
	}
	bearer := c.Token
	if c.TokenFunc != nil {
		var err error
		if bearer, err = c.TokenFunc(ctx); err != nil {
			return nil, fmt.Errorf("getting a login: %w", err)
		}
	}
	// A secret read from a file may come with that file's byte order mark and line ending.
	bearer = strings.Trim(bearer, "\ufeff \t\r\n")
	if strings.ContainsAny(bearer, "\x00\r\n") {
		return nil, &Error{ErrInvalid, "a login or credential must be one line of UTF-8; if it came from a file, save that as UTF-8"}
	}
	status, response, err := c.transport()(ctx, Call{Method: method, URL: strings.TrimSuffix(c.URL, "/") + path, Bearer: bearer, Body: body})
	if err != nil {
		return nil, &Error{ErrUnavailable, err.Error()}
	}
	if status/100 == 2 {
		return response, nil
	}
	defer response.Close()
	return nil, readRefusal(status, response)
}

func readRefusal(status int, body io.Reader) *Error {
	var refusal Error
	if json.NewDecoder(io.LimitReader(body, 1<<16)).Decode(&refusal) == nil && refusal.Code != "" {
		return &refusal
	}
	// Something other than the matchmaker answered. That says nothing about
	// the match or the result, so the caller should try again.
	return &Error{ErrUnavailable, fmt.Sprintf("HTTP status %d from something that is not a matchmaker; check the URL", status)}
}

// Temporary reports whether a call that failed with err may work if repeated.
func Temporary(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrRateLimited)
}

func send(ctx context.Context, c *Client, method, path string, in any) error {
	_, err := call[struct{}](ctx, c, method, path, in)
	return err
}

func call[Out any](ctx context.Context, c *Client, method, path string, in any) (out Out, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return out, &Error{ErrInvalid, err.Error()}
		}
	}
	repeatable := method != "POST" || strings.HasSuffix(path, "/grant")
	for attempt := 1; ; attempt++ {
		out, err = callOnce[Out](ctx, c, method, path, body)
		if err != nil && ctx.Err() != nil {
			return out, ctx.Err()
		}
		if !Temporary(err) || !repeatable || attempt == attempts {
			return out, err
		}
		if !backOff(ctx, attempt) {
			return out, ctx.Err()
		}
	}
}

func callOnce[Out any](ctx context.Context, c *Client, method, path string, body []byte) (out Out, err error) {
	ctx, stop := context.WithTimeout(ctx, callTimeout)
	defer stop()
	response, err := c.open(ctx, method, path, body)
	if err != nil {
		return out, err
	}
	defer response.Close()
	data, err := io.ReadAll(io.LimitReader(response, maxResponse))
	if err == nil {
		err = json.Unmarshal(data, &out)
	}
	if err != nil {
		return out, &Error{ErrUnavailable, "reading the response: " + err.Error()}
	}
	return out, nil
}

// backOff waits longer after each failure, at random so that clients spread out.
func backOff(ctx context.Context, failures int) bool {
	longest := 100 * time.Millisecond << min(failures, 5)
	timer := time.NewTimer(longest/2 + rand.N(longest/2))
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// watch follows a stream of server-sent events, each the whole of a T, across
// reconnections.
func watch[T any](ctx context.Context, c *Client, path string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		var last []byte
		for failures := 0; ; {
			stopped := false
			heard, err := c.stream(ctx, path, func(data []byte) bool {
				var v T
				if !bytes.Equal(data, last) && json.Unmarshal(data, &v) == nil {
					last = bytes.Clone(data)
					stopped = !yield(v, nil)
				}
				return !stopped
			})
			switch {
			case stopped:
				return
			case ctx.Err() != nil:
				yield(zero, ctx.Err())
				return
			case err != nil && !Temporary(err):
				yield(zero, err)
				return
			case heard:
				failures = 0
			default:
				failures++
				backOff(ctx, failures)
			}
		}
	}
}

func (c *Client) stream(ctx context.Context, path string, each func(data []byte) bool) (heard bool, err error) {
	ctx, stop := context.WithTimeout(ctx, streamTimeout)
	defer stop()
	response, err := c.open(ctx, "GET", path, nil)
	if err != nil {
		return false, err
	}
	defer response.Close()
	lines := bufio.NewScanner(response)
	lines.Buffer(nil, maxResponse)
	for lines.Scan() {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			if heard = true; !each(data) {
				break
			}
		}
	}
	_ = lines.Err() // a stream that is cut is opened again, like one that ends
	return heard, nil
}
