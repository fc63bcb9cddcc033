package matchmaker_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tickwire/tickwire/internal/testenv"
	"github.com/tickwire/tickwire/match"
	"github.com/tickwire/tickwire/match/matchmaker"
)

var update = flag.Bool("update", false, "rewrite the committed OpenAPI description")

const descriptionFile = "../../docs/protocol/matchmaker.openapi.json"

func TestTheCommittedDescriptionIsTheServedOne(t *testing.T) {
	served := newWorld(t, matchmaker.Config{}, inMemory()).request("", "GET", "/openapi.json", "").Body.Bytes()
	if *update {
		must(0, os.WriteFile(descriptionFile, served, 0o644))(t)
	}
	if !bytes.Equal(served, must(os.ReadFile(descriptionFile))(t)) {
		t.Error("the API has changed; if that is meant, run this test with -update")
	}
}

type schema struct {
	Ref        string `json:"$ref"`
	Type       string
	Enum       []any
	Required   []string
	Properties map[string]*schema
	Items      *schema
	Values     *schema `json:"additionalProperties"`
}

type content struct {
	Content map[string]struct{ Schema *schema }
}

type document struct {
	Paths map[string]map[string]struct {
		Security    []map[string]any
		RequestBody content
		Responses   map[string]content
	}
	Components struct{ Schemas map[string]*schema }
}

// check returns each way in which a JSON value departs from a schema.
func (d *document) check(at string, s *schema, value any) (problems []string) {
	if s != nil && s.Ref != "" {
		s = d.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")]
	}
	if s == nil {
		return []string{at + " is not described"}
	}
	kind := "null"
	switch v := value.(type) {
	case string:
		kind = "string"
	case bool:
		kind = "boolean"
	case float64:
		if kind = "number"; s.Type == "integer" && v == float64(int64(v)) {
			kind = "integer"
		}
	case []any:
		kind = "array"
		for _, item := range v {
			problems = append(problems, d.check(at+"[]", s.Items, item)...)
		}
	case map[string]any:
		kind = "object"
		for _, name := range s.Required {
			if v[name] == nil {
				problems = append(problems, at+" lacks "+name)
			}
		}
		for name, item := range v {
			if field := s.Properties[name]; field != nil {
				problems = append(problems, d.check(at+"."+name, field, item)...)
			} else {
				problems = append(problems, d.check(at+"."+name, s.Values, item)...)
			}
		}
	}
	if kind != s.Type || s.Enum != nil && !slices.Contains(s.Enum, value) {
		problems = append(problems, fmt.Sprintf("%s is %v, not %s %v", at, value, s.Type, s.Enum))
	}
	return problems
}

// TestTheDescriptionMatchesWhatIsServed sends the Go clients through every
// operation, and checks each body in both directions.
func TestTheDescriptionMatchesWhatIsServed(t *testing.T) {
	modes := slices.Clone(testModes)
	modes[1].Pools = []string{"", "v1"}
	w := newWorld(t, matchmaker.Config{Modes: modes, Auth: logins, Limits: matchmaker.Limits{AddressRate: 100}}, inMemory())
	var d document
	w.gives(json.Unmarshal(w.request("", "GET", "/openapi.json", "").Body.Bytes(), &d), nil)
	unused, router := map[string]bool{}, http.NewServeMux()
	for path, methods := range d.Paths {
		for method, op := range methods {
			pattern := strings.ToUpper(method) + " " + path
			unused[pattern] = true
			router.Handle(pattern, http.NotFoundHandler())
			anonymous := w.request("", strings.ToUpper(method), regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x"), "")
			w.equal(pattern+" needs a login", anonymous.Code == 401, len(op.Security) > 0)
		}
	}
	checked := func(ctx context.Context, call match.Call) (int, io.ReadCloser, error) {
		r := httptest.NewRequestWithContext(ctx, call.Method, call.URL, nil)
		_, pattern := router.Handler(r)
		_, path, _ := strings.Cut(pattern, " ")
		op := d.Paths[path][strings.ToLower(call.Method)]
		conforms := func(c content, mediaType string, body []byte) {
			var value any
			w.gives(json.Unmarshal(bytes.TrimPrefix(body, []byte("data:")), &value), nil)
			for _, problem := range d.check("body", c.Content[mediaType].Schema, value) {
				t.Errorf("%s %s: %s", call.Method, call.URL, problem)
			}
		}
		if call.Body != nil {
			conforms(op.RequestBody, "application/json", call.Body)
		}
		r = httptest.NewRequestWithContext(ctx, call.Method, call.URL, bytes.NewReader(call.Body))
		r.Header.Set("Authorization", "Bearer "+call.Bearer)
		streaming, stop := context.WithCancel(ctx)
		defer stop()
		response := stopOnFlush{httptest.NewRecorder(), stop}
		w.ServeHTTP(response, r.WithContext(streaming))
		w.equal(call.URL+" "+response.Body.String(), response.Code, 200)
		conforms(op.Responses["200"], response.Header().Get("Content-Type"), response.Body.Bytes())
		delete(unused, pattern)
		return response.Code, io.NopCloser(response.Body), nil
	}
	useEveryOperation(w, checked)
	w.equal("operations that were not used", unused, "map[]")
}

type stopOnFlush struct {
	*httptest.ResponseRecorder
	stop func()
}

func (s stopOnFlush) Flush() { s.stop() }

// useEveryOperation leaves checking to the transport.
func useEveryOperation(w *world, transport match.Transport) {
	ctx, tags := w.Context(), map[string]string{"map": "dunes"}
	a, b, c := &match.Client{Transport: transport}, &match.Client{Transport: transport, Token: loginOf("b")}, &match.Client{Transport: transport, Token: loginOf("c")}
	server := &match.ServerClient{ID: "s/1", Credential: credential, Transport: transport}
	info := match.ServerInfo{Capacity: 2, Region: "eu", PingURL: "https://eu.test", Load: 0.5}
	must(a.Guest(ctx, ""))(w)
	must(a.Rename(ctx, "A"))(w)
	must(server.Heartbeat(ctx, info))(w)
	must(a.Info(ctx))(w)
	l := must(a.CreateLobby(ctx, match.LobbySettings{Name: "Ours", Mode: "pairs"}))(w)
	must(a.ChangeLobby(ctx, match.LobbySettings{Mode: "pairs", Tags: tags}))(w)
	must(b.Lobbies(ctx, match.LobbyFilter{Tags: tags}))(w)
	must(b.JoinLobby(ctx, l.Code))(w)
	must(c.JoinLobby(ctx, l.Code))(w)
	must(a.Kick(ctx, "c"))(w)
	must(c.Status(ctx))(w)
	must(b.Choose(ctx, match.Choice{Ready: true, Team: new(0), Pings: match.Pings{"eu": 12}}))(w)
	must(a.Queue(ctx, match.Request{Pool: "v1", Attributes: tags}))(w)
	_ = a.Cancel(ctx)
	_ = a.StartLobby(ctx)
	var id string
	for assigned, err := range server.Watch(ctx) {
		w.gives(err, nil)
		id = assigned.Matches[0].ID
		break
	}
	must(server.Match(ctx, id))(w)
	custom := acceptance
	custom.ProtocolID = 1 << 63
	must(server.Accept(ctx, id, custom))(w)
	must(b.Wait(ctx))(w)
	must(b.Grants(id)(ctx))(w)
	must(server.ReportAttendance(ctx, id, match.Attendance{}))(w)
	_ = b.Leave(ctx, id)
	must(server.SetRoster(ctx, id, match.Roster{Left: []string{"b"}, Backfill: true}))(w)
	must(server.Report(ctx, id, match.Result{Scores: []float64{2, 0.5}, Details: tags}))(w)
	must(a.WaitEnd(ctx, id))(w)
	must(a.History(ctx, "", ""))(w)
	must(a.Standing(ctx, "pairs", ""))(w)
	must(a.Leaderboard(ctx, "pairs", 0, 0))(w)
	_ = b.LeaveLobby(ctx)
	_, _ = server.Release(ctx, id)
	_ = server.Decline(ctx, id)
	_ = server.Deregister(ctx)
	peers := w.play("peer", "b", "c")
	must(b.Access(ctx, peers.ID))(w)
	must(b.Report(ctx, peers.ID, match.Result{Void: true}))(w)
	_, _, _ = transport(ctx, match.Call{Method: "GET", URL: "/healthz"})
}

// FuzzRequests runs a script of requests, one a line, by a few players and a
// server. Whatever they send, the service must answer for itself.
func FuzzRequests(f *testing.F) {
	f.Add("a PUT /v1/me/ticket {}\nb PUT /v1/me/ticket {\"pings\":{\"eu\":1}}\nb DELETE /v1/me/ticket")
	f.Add("a POST /v1/lobbies {\"mode\":\"pairs\"}\na PUT /v1/me/lobby/choice {\"team\":1}\na GET /v1/lobbies?tag=a=b")
	f.Add("s PUT /v1/servers/s/matches/ID/roster {\"left\":[\"x\"],\"backfill\":true}\ns PUT /v1/servers/s/matches/ID/result {\"scores\":[1e308,-1]}")
	f.Add("x DELETE /v1/matches/ID/access\ns PUT /v1/servers/s {\"capacity\":1,\"load\":0.5}\ns DELETE /v1/servers/s")
	f.Fuzz(func(t *testing.T, script string) {
		w := newWorld(t, matchmaker.Config{Auth: logins}, inMemory())
		m := w.play("duel", "x", "y")
		w.Close() // so that streams do not wait
		lines := strings.SplitN(script, "\n", testenv.MaxSteps+1)
		for _, line := range lines[:min(len(lines), testenv.MaxSteps)] {
			parts := strings.SplitN(strings.ReplaceAll(strings.TrimSpace(line), "ID", m.ID)+"   ", " ", 4)
			r, err := http.NewRequest(parts[1], parts[2], strings.NewReader(parts[3]))
			if err != nil || strings.HasSuffix(r.URL.Path, "events") {
				continue
			}
			if r.Header.Set("Authorization", "Bearer "+loginOf(parts[0])); parts[0] == "s" {
				r.Header.Set("Authorization", "Bearer "+credential)
			}
			response := httptest.NewRecorder()
			if w.ServeHTTP(response, r); response.Code == 500 || strings.Contains(response.Body.String(), `"code":"unavailable"`) {
				t.Fatalf("%q: %s", line, response.Body)
			}
			if response.Code == http.StatusOK { // a refusal leaves a pass nothing new
				w.pass()
			}
		}
		w.pass()
	})
}
