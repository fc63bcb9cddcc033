package route

import (
	"crypto/cipher"
	"encoding/binary"

	"github.com/flynn/noise"
	"golang.org/x/crypto/chacha20poly1305"

	"github.com/tickwire/tickwire/internal/ring"
	"github.com/tickwire/tickwire/internal/route/frame"
)

const (
	counterBits  = 24
	sealedHeader = 1 + 4 + counterBits/8
	// Overhead is what a payload gains on a direct path.
	Overhead = sealedHeader + chacha20poly1305.Overhead
)

// keys seals one session's packets as Noise transport messages with explicit
// nonces. It calls the cipher itself, since Noise's wrapper allocates each nonce.
type keys struct {
	out, in cipher.AEAD
	next    uint64
	seen    ring.Window
	nonce   [chacha20poly1305.NonceSize]byte
}

func newKeys(out, in *noise.CipherState) *keys {
	aead := func(state *noise.CipherState) cipher.AEAD {
		key := state.UnsafeKey()
		aead, _ := chacha20poly1305.New(key[:]) // fails only for a key of another size
		return aead
	}
	return &keys{out: aead(out), in: aead(in)}
}

func (k *keys) nonceFor(counter uint64) []byte {
	binary.LittleEndian.PutUint64(k.nonce[4:], counter)
	return k.nonce[:]
}

// seal writes a packet into buffer, which must be empty.
func (k *keys) seal(buffer []byte, conn uint32, payload []byte) []byte {
	counter := k.next
	k.next++
	header := binary.BigEndian.AppendUint32(append(buffer, frame.KindSealed), conn)
	header = append(header, byte(counter>>16), byte(counter>>8), byte(counter))
	return k.out.Seal(header, k.nonceFor(counter), payload, header)
}

type verdict uint8

const (
	forged verdict = iota
	duplicate
	late   // authentic, but overtaken
	newest // authentic, and the highest so far
)

func (k *keys) open(buffer, packet []byte) ([]byte, verdict) {
	counter := expand(uint64(packet[5])<<16|uint64(packet[6])<<8|uint64(packet[7]), k.seen.Newest+1)
	if k.seen.Has(counter) {
		return nil, duplicate
	}
	payload, err := k.in.Open(buffer, k.nonceFor(counter), packet[sealedHeader:], packet[:sealedHeader])
	if err != nil {
		return nil, forged
	}
	k.seen.Add(counter)
	if counter == k.seen.Newest {
		return payload, newest
	}
	return payload, late
}

// expand returns the counter with these low bits that is nearest to the one expected.
func expand(low, expected uint64) uint64 {
	const span = 1 << counterBits
	ahead := (low - expected) % span
	if ahead >= span/2 && expected+ahead >= span {
		return expected + ahead - span
	}
	return expected + ahead
}
