package session

import (
	"github.com/tickwire/tickwire/internal/secure"
	"github.com/tickwire/tickwire/token"
)

const resumeMagic = "TWR\x01"

// resumeToken is all that a new process needs to take a session over.
type resumeToken struct {
	protocol  uint64
	ticket    secure.Ticket
	endpoints []token.Endpoint
	holder    string
}

func (t resumeToken) encode() []byte {
	b := le.AppendUint64(le.AppendUint64([]byte(resumeMagic), t.protocol), t.ticket.Handle)
	endpoints, _ := token.Grant{Endpoints: t.endpoints, Holder: t.holder}.MarshalBinary()
	return append(append(b, t.ticket.Key[:]...), endpoints...)
}

func parseResumeToken(b []byte) (resumeToken, bool) {
	const fixed = len(resumeMagic) + 8 + 8 + len(secure.Key{})
	var grant token.Grant
	if len(b) < fixed || string(b[:len(resumeMagic)]) != resumeMagic || grant.UnmarshalBinary(b[fixed:]) != nil {
		return resumeToken{}, false
	}
	b = b[len(resumeMagic):]
	ticket := secure.Ticket{Handle: le.Uint64(b[8:]), Key: secure.Key(b[16:])}
	return resumeToken{le.Uint64(b), ticket, grant.Endpoints, grant.Holder}, len(grant.Endpoints) > 0
}
