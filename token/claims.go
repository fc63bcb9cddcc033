package token

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tickwire/tickwire/internal/secure"
)

// UserBytes is the size of a netcode token's user data, which holds the claims.
const UserBytes = secure.UserBytes

// maxClaimBytes is the most that a player, a room and the data may take together.
const maxClaimBytes = UserBytes - len(claimsMagic) - 1 - 4 - 3

const (
	claimsMagic   = "TW"
	claimsVersion = 1
)

// Claims is what a token says about its holder. The holder can neither read nor
// change it.
type Claims struct {
	// Player is a lasting identity, such as an account id. A second connection
	// with the same one takes over from the first. If it is empty, Mint makes
	// up a guest.
	Player string
	// Room names the room to join. A server's only room is usually "".
	Room string
	// Roles is what the holder may do. Mint turns zero into Player.
	Roles Role
	// Data is the game's own.
	Data []byte
}

// Decoder turns an authentic token's client id and user data into claims. Give
// a server your own to accept the tokens of an existing netcode back end.
type Decoder func(clientID uint64, user [UserBytes]byte) (Claims, error)

// Encode lays the claims out as user data.
func (c Claims) Encode() (user [UserBytes]byte, err error) {
	if size := len(c.Player) + len(c.Room) + len(c.Data); size > maxClaimBytes {
		return user, fmt.Errorf("token: player, room and data take %d bytes, and only %d fit", size, maxClaimBytes)
	}
	if !utf8.ValidString(c.Player) || !utf8.ValidString(c.Room) {
		return user, errors.New("token: player and room must be UTF-8; put binary values in Data")
	}
	b := append(append(user[:0], claimsMagic...), claimsVersion)
	b = binary.LittleEndian.AppendUint32(b, uint32(c.Roles))
	for _, field := range []string{c.Player, c.Room, string(c.Data)} {
		b = append(append(b, byte(len(field))), field...)
	}
	return user, nil
}

// Decode is the default Decoder, which reads what Encode wrote.
func Decode(_ uint64, user [UserBytes]byte) (Claims, error) {
	if string(user[:len(claimsMagic)]) != claimsMagic {
		return Claims{}, errors.New("token: the user data is not in Tickwire's layout; give the server a Decoder for it")
	}
	b := user[len(claimsMagic):]
	if b[0] != claimsVersion {
		return Claims{}, fmt.Errorf("token: the claims have version %d, and this build reads %d", b[0], claimsVersion)
	}
	roles := Role(binary.LittleEndian.Uint32(b[1:]))
	b = b[5:]
	var fields [3]string
	for i := range fields {
		if len(b) == 0 || int(b[0]) >= len(b) {
			return Claims{}, errors.New("token: a claim runs past the end of the user data")
		}
		end := 1 + int(b[0])
		fields[i], b = string(b[1:end]), b[end:]
	}
	if !utf8.ValidString(fields[0]) || !utf8.ValidString(fields[1]) {
		return Claims{}, errors.New("token: the player or the room is not UTF-8")
	}
	return Claims{Player: fields[0], Room: fields[1], Roles: roles, Data: append([]byte(nil), fields[2]...)}, nil
}
