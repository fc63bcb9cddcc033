package frame

import (
	"crypto/hkdf"
	"crypto/sha256"
)

// Keys is what a join code turns into. Only Room is ever sent.
type Keys struct {
	Room Room
	// Handshake is Noise's pre-shared key, and Hello signs announcements.
	Handshake, Hello [32]byte
}

// Derive returns the keys of a join code in its canonical spelling.
func Derive(code string) Keys {
	b, err := hkdf.Key(sha256.New, []byte(code), []byte("tickwire join code 1"), "", 80)
	if err != nil {
		panic(err) // only a length beyond HKDF's limit fails
	}
	return Keys{Room: Room(b), Handshake: [32]byte(b[16:]), Hello: [32]byte(b[48:])}
}
