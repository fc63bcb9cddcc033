package secure

import (
	"crypto/hmac"
	"crypto/sha256"
)

// The standard seals a connection with its token's keys and counts from zero, so a token
// that reaches a second server, or one that has restarted, repeats nonces. No two
// handshakes have the same challenge, so here each connection's keys depend on that.

// topHalf marks the sequence numbers of a handshake. A client that numbers its response
// so asks for derived keys.
const topHalf = 1 << 63

func derive(key Key, label string, challenge []byte) Key {
	mac := hmac.New(sha256.New, key[:])
	mac.Write([]byte(label))
	mac.Write(challenge)
	return Key(mac.Sum(nil))
}

func connectionKey(key Key, challenge []byte) Key { return derive(key, "key", challenge) }

// sequenceFor is a number in the bottom quarter, far from that of any other challenge.
func sequenceFor(key Key, challenge []byte) uint64 {
	sum := derive(key, "sequence", challenge)
	return le.Uint64(sum[:]) >> 2
}

func derivedSealer(protocol uint64, key Key, challenge []byte) *Sealer {
	return NewSealer(protocol, connectionKey(key, challenge))
}

func derivedOpener(protocol uint64, key Key, challenge []byte) *Opener {
	o := NewOpener(protocol, key)
	o.connection = newDirection(protocol, connectionKey(key, challenge))
	return o
}

// standardSealer is for a far end that knows only the token's keys. It keeps clear of
// other connections' nonces at the cost of longer sequence numbers.
func standardSealer(protocol uint64, key Key, challenge []byte) *Sealer {
	s := NewSealer(protocol, key)
	s.next = sequenceFor(key, challenge)
	return s
}
