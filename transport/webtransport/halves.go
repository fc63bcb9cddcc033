package webtransport

import "github.com/tickwire/tickwire/transport"

// A datagram that is too large for a session travels as two halves:
//
//	halfMark | number<<1, plus 1 on the second half | data
//
// Two are enough, since any QUIC path carries packets of 1,200 bytes.
const (
	halfMark   = 0xFF
	halfHeader = 2
	// maxHalf is the least that a session must carry.
	maxHalf = halfHeader + maxDatagram/2
)

// splitter is the sending side of one session.
type splitter struct{ number byte }

// split returns the QUIC datagrams that carry data, for a session that takes limit bytes.
func (s *splitter) split(data []byte, limit int) (first, second []byte) {
	if len(data) <= limit && !isHalf(data) {
		return data, nil
	}
	s.number += 2
	middle := len(data) / 2
	first = append([]byte{halfMark, s.number}, data[:middle]...)
	second = append([]byte{halfMark, s.number | 1}, data[middle:]...)
	return first, second
}

func isHalf(data []byte) bool { return len(data) >= halfHeader && data[0] == halfMark }

// joiner is the receiving side. Halves are sent together, so it holds only the latest.
type joiner struct {
	held []byte // with its header
}

// join returns the datagram that a QUIC datagram is or completes, if any.
func (j *joiner) join(data []byte) (whole []byte, ok bool) {
	switch {
	case !isHalf(data):
		j.held = j.held[:0] // its other half is lost, and its number will come round again
		return data, len(data) <= transport.MaxDatagram
	case len(data) > maxHalf:
		return nil, false
	case len(j.held) == 0 || j.held[1] != data[1]^1:
		j.held = append(j.held[:0], data...)
		return nil, false
	}
	first, second := j.held, data
	if first[1]&1 == 1 {
		first, second = second, first
	}
	whole = make([]byte, 0, maxDatagram)
	whole = append(whole, first[halfHeader:]...)
	whole = append(whole, second[halfHeader:]...)
	j.held = j.held[:0]
	return whole, true
}
