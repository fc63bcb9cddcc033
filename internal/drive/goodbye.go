package drive

// Reason is why a session was refused or ended. It is an error, so that callers
// can test for one with errors.Is. The values cross the network: only append.
type Reason uint8

// The reasons.
const (
	Left Reason = iota + 1
	TimedOut
	NoAnswer
	TokenExpired
	Full
	VersionMismatch
	Refused
	Kicked
	Shutdown
	Superseded
	NoSuchRoom
	RoomFailed
	Transferred
	ProtocolError
	NoGrant
	NoPath
)

var reasonTexts = [...]string{
	Left:            "left the game",
	TimedOut:        "connection timed out",
	NoAnswer:        "no answer",
	TokenExpired:    "connect token expired",
	Full:            "no place is free",
	VersionMismatch: "game versions differ",
	Refused:         "refused by the game",
	Kicked:          "kicked",
	Shutdown:        "shut down",
	Superseded:      "superseded by a newer connection",
	NoSuchRoom:      "no such room",
	RoomFailed:      "room failed",
	Transferred:     "handed to another room",
	ProtocolError:   "protocol error",
	NoGrant:         "could not get a grant",
	NoPath:          "no path through the NAT",
}

// Error describes the reason.
func (r Reason) Error() string {
	if r == 0 || int(r) >= len(reasonTexts) {
		return "disconnected for an unknown reason"
	}
	return reasonTexts[r]
}

// MaxGoodbyeText is the most bytes of a Goodbye's text that cross the network.
const MaxGoodbyeText = 400

// Goodbye is a Reason with words for the player or the developer.
type Goodbye struct {
	Reason Reason
	Text   string
}

// Error gives the reason, then the text.
func (g Goodbye) Error() string {
	if g.Text == "" {
		return g.Reason.Error()
	}
	return g.Reason.Error() + ": " + g.Text
}

// Unwrap returns the Reason.
func (g Goodbye) Unwrap() error { return g.Reason }
