package lan

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"unicode"
)

// The most bytes of a Listing's text.
const (
	MaxName    = 64
	maxDetails = 255
)

const (
	questionMagic = "TWL?\x01"
	answerMagic   = "TWL!\x01"
	// A question is padded beyond the largest answer, so a forged one amplifies nothing.
	questionSize = 400
	idSize       = 8
)

type id [idSize]byte

func gameID(game string) id {
	sum := sha256.Sum256([]byte(game))
	return id(sum[:idSize])
}

func encodeQuestion(game, nonce id) []byte {
	b := append(append(append(make([]byte, 0, questionSize), questionMagic...), game[:]...), nonce[:]...)
	return b[:questionSize]
}

func parseQuestion(b []byte, game id) (nonce id, ok bool) {
	rest, ok := bytes.CutPrefix(b, []byte(questionMagic))
	if !ok || len(b) < questionSize || id(rest) != game {
		return nonce, false
	}
	return id(rest[idSize:]), true
}

type answer struct {
	nonce, server id
	Listing
}

func (a answer) encode() []byte {
	b := append(append([]byte(answerMagic), a.nonce[:]...), a.server[:]...)
	for _, number := range []uint16{a.Port, a.Players, a.MaxPlayers} {
		b = binary.LittleEndian.AppendUint16(b, number)
	}
	for _, text := range []string{printable(a.Name, MaxName), printable(a.Details, maxDetails)} {
		b = append(append(b, byte(len(text))), text...)
	}
	return b
}

func parseAnswer(b []byte) (a answer, ok bool) {
	b, ok = bytes.CutPrefix(b, []byte(answerMagic))
	if !ok || len(b) < 2*idSize+6 {
		return answer{}, false
	}
	a.nonce, a.server, b = id(b), id(b[idSize:]), b[2*idSize:]
	for _, number := range []*uint16{&a.Port, &a.Players, &a.MaxPlayers} {
		*number, b = binary.LittleEndian.Uint16(b), b[2:]
	}
	for _, text := range []*string{&a.Name, &a.Details} {
		if len(b) == 0 || int(b[0]) >= len(b) {
			return answer{}, false
		}
		end := 1 + int(b[0])
		*text, b = string(b[1:end]), b[end:]
	}
	a.Name, a.Details = printable(a.Name, MaxName), printable(a.Details, maxDetails)
	return a, true
}

// printable cuts text to whole characters, and drops those that steer a terminal.
func printable(text string, most int) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, strings.ToValidUTF8(text[:min(len(text), most)], ""))
}
