// Package secure implements netcode 1.02: connect tokens, the challenge
// handshake, packet encryption and replay protection. It has no sockets and no
// clock; callers pass packets, time and entropy in.
package secure

import (
	"crypto/cipher"
	"errors"
	"io"

	"golang.org/x/crypto/chacha20poly1305"
)

// Sizes in bytes that the standard fixes.
const (
	TokenBytes   = 2048
	UserBytes    = 256
	RequestBytes = 1 + len(version) + 8 + 8 + nonceBytes + privateBytes
	MaxPayload   = 1200
	// MaxPacket is a full payload with the longest sequence number.
	MaxPacket = 1 + 8 + MaxPayload + tagBytes

	nonceBytes     = chacha20poly1305.NonceSizeX
	tagBytes       = chacha20poly1305.Overhead
	privateBytes   = 1024
	challengeBytes = 8 + 300
)

const version = "NETCODE 1.02\x00"

// Key is a ChaCha20-Poly1305 key.
type Key = [32]byte

// Why a packet or a token was not accepted.
var (
	ErrMalformed = errors.New("malformed")
	ErrForged    = errors.New("failed authentication")
	ErrReplayed  = errors.New("already received")
	ErrExpired   = errors.New("token expired")
	ErrElsewhere = errors.New("token is for another server or protocol")
	ErrSpent     = errors.New("token already used")
	ErrLimited   = errors.New("too many handshakes")
	ErrStray     = errors.New("not expected from this address now")
)

// Fill fills b from an entropy source. Keys must never be guessable, so a
// source that fails is fatal, as it is in crypto/rand.
func Fill(entropy io.Reader, b []byte) {
	if _, err := io.ReadFull(entropy, b); err != nil {
		panic("tickwire: the source of entropy failed: " + err.Error())
	}
}

// The constructors fail only on a key of the wrong size, or in FIPS-only mode.
func mustCipher(aead cipher.AEAD, err error) cipher.AEAD {
	if err != nil {
		panic("tickwire: " + err.Error())
	}
	return aead
}

func packetCipher(key Key) cipher.AEAD { return mustCipher(chacha20poly1305.New(key[:])) }
func tokenCipher(key Key) cipher.AEAD  { return mustCipher(chacha20poly1305.NewX(key[:])) }
