//go:build !js

package demo

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestTheDemosLobbyIsNotOpenedByAProxy(t *testing.T) {
	for _, c := range []struct {
		guests bool
		header http.Header
		want   int
	}{
		{false, http.Header{}, http.StatusNotFound},
		{false, http.Header{"X-Forwarded-For": {"192.0.2.9"}}, http.StatusForbidden},
		{true, http.Header{"X-Forwarded-For": {"192.0.2.9"}}, http.StatusNotFound},
	} {
		request, response := httptest.NewRequest("POST", "http://localhost:7777/bots", nil), httptest.NewRecorder()
		request.RemoteAddr, request.Header = "127.0.0.1:5000", c.header
		(&Arena{config: ArenaConfig{Guests: c.guests}}).forVisitors(http.NotFoundHandler()).ServeHTTP(response, request)
		if response.Code != c.want {
			t.Errorf("%+v: status %d", c, response.Code)
		}
	}
}

func TestAGuestCannotOpenAFileThroughAProxy(t *testing.T) {
	request, response := httptest.NewRequest("POST", "http://localhost:7777/replay", nil), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:5000"
	request.Header = http.Header{"X-Forwarded-For": {"192.0.2.9"}, "Content-Type": {"multipart/form-data; boundary=x"}}
	new(Replays).ServeHTTP(response, request)
	if !strings.Contains(response.Body.String(), "own machine") {
		t.Errorf("it answered %q", response.Body)
	}
}
