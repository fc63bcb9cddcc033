package match

import (
	"context"
	"iter"
	"net/url"

	"github.com/tickwire/tickwire/token"
)

// ServerInfo is what a game server says of itself in each heartbeat.
type ServerInfo struct {
	// Region is empty for a server that suits players anywhere.
	Region string `json:"region,omitempty"`
	// PingURL is offered to clients for measuring the region.
	PingURL string `json:"ping_url,omitempty"`
	// Modes and Pools limit what the server hosts. Empty means all.
	Modes []string `json:"modes,omitempty"`
	Pools []string `json:"pools,omitempty"`
	// Capacity is the most matches at once. A server with none is never picked,
	// but can accept a match that an allocator such as Agones gave it.
	Capacity int `json:"capacity,omitempty"`
	// Load is the server's own measure. At 1 or more it gets no new match.
	Load float64 `json:"load,omitempty"`
	// Draining stops new matches.
	Draining bool `json:"draining,omitempty"`
	// Handover is where other servers can take this one's rooms from, and says that it can take
	// theirs. While it drains, its matches are offered to them.
	Handover string `json:"handover,omitempty"`
}

// Assignments lists a server's matches that are starting or playing.
type Assignments struct {
	Matches []Match `json:"matches"`
	// Offers are those that it may take over. It accepts each once it has the room, or declines it.
	Offers []Offer `json:"offers,omitempty"`
}

// Offer is a match that is being played on a server that is draining.
type Offer struct {
	Match Match `json:"match"`
	// From is that server's Handover.
	From string `json:"from"`
}

// Acceptance says that a match's room is open, and how to mint tokens for it.
type Acceptance struct {
	Endpoints []token.Endpoint `json:"endpoints"`
	// Key is the server's token key, in hex. The matchmaker forgets it when the
	// match ends, so servers need share no key with it or with each other.
	Key string `json:"key"`
	// ProtocolID is the server's, if that is not the default.
	ProtocolID uint64 `json:"protocol_id,omitzero,string"`
}

// Roster changes who is in a running match.
type Roster struct {
	// Left lists players who are gone for good. Any not in the match are ignored.
	Left []string `json:"left,omitempty"`
	// Backfill has the matchmaker fill the free places, now and later, until a
	// Roster comes without it.
	Backfill bool `json:"backfill,omitempty"`
}

// Attendance says who never connected to a match. A server sends it when everyone has
// come, or else at the match's ArriveBy, and before any result.
type Attendance struct {
	Absent []string `json:"absent,omitempty"`
	// Early is set if the room closed first, so that the absent are not to blame.
	Early bool `json:"early,omitempty"`
}

// ServerClient is a game server's client. Every call is safe to repeat. Most
// servers use package fleet instead, which makes these calls for them.
type ServerClient struct {
	URL string
	// Credential is one of the matchmaker's server credentials.
	Credential string
	// ID names this server, and must differ from every other's.
	ID        string
	Transport Transport
}

func (s *ServerClient) client() *Client {
	return &Client{URL: s.URL, Token: s.Credential, Transport: s.Transport}
}

func (s *ServerClient) path() string { return "/v1/servers/" + url.PathEscape(s.ID) }

func (s *ServerClient) matchPath(id string) string {
	return s.path() + "/matches/" + url.PathEscape(id)
}

// Heartbeat registers the server or keeps it registered.
func (s *ServerClient) Heartbeat(ctx context.Context, info ServerInfo) (Assignments, error) {
	return call[Assignments](ctx, s.client(), "PUT", s.path(), info)
}

// Deregister removes the server, and abandons any match that it still has.
func (s *ServerClient) Deregister(ctx context.Context) error {
	return send(ctx, s.client(), "DELETE", s.path(), nil)
}

// Watch yields the server's matches now, and again whenever they change.
func (s *ServerClient) Watch(ctx context.Context) iter.Seq2[Assignments, error] {
	return watch[Assignments](ctx, s.client(), s.path()+"/events")
}

// Match returns a match of this server's, or one that an allocator is placing.
func (s *ServerClient) Match(ctx context.Context, id string) (Match, error) {
	return call[Match](ctx, s.client(), "GET", s.matchPath(id), nil)
}

// Accept lets the players in. It fails with ErrNotFound if the match was called
// off in the meantime. For one that is being played, it says that the room is now here.
func (s *ServerClient) Accept(ctx context.Context, id string, acceptance Acceptance) (Match, error) {
	return call[Match](ctx, s.client(), "PUT", s.matchPath(id), acceptance)
}

// Decline gives a match up. If it was starting, its tickets wait again.
func (s *ServerClient) Decline(ctx context.Context, id string) error {
	return send(ctx, s.client(), "DELETE", s.matchPath(id), nil)
}

// Release says that the match's room has stopped here, to go on in the store. The match passes to the
// server that it was last offered to, or is abandoned if there is none.
func (s *ServerClient) Release(ctx context.Context, id string) (Match, error) {
	return call[Match](ctx, s.client(), "POST", s.matchPath(id)+"/release", nil)
}

// ReportAttendance lets a match begin, or ends it as one that NeverBegan. Only the first
// call counts.
func (s *ServerClient) ReportAttendance(ctx context.Context, id string, attendance Attendance) (Match, error) {
	return call[Match](ctx, s.client(), "PUT", s.matchPath(id)+"/attendance", attendance)
}

// SetRoster reports players who left, and asks for replacements.
func (s *ServerClient) SetRoster(ctx context.Context, id string, roster Roster) (Match, error) {
	return call[Match](ctx, s.client(), "PUT", s.matchPath(id)+"/roster", roster)
}

// Report ends a match. Ratings change once, however often it is repeated; a
// different result fails with ErrConflict.
func (s *ServerClient) Report(ctx context.Context, id string, result Result) (Match, error) {
	return call[Match](ctx, s.client(), "PUT", s.matchPath(id)+"/result", result)
}
