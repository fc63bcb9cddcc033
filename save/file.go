package save

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// A room's file is fileMagic, and then each record after its length and two checksums. The length
// has its own, so that a damaged one is not taken for a write that was cut short.

const (
	fileMagic   = "TWROOM\r\n"
	frameHeader = 12
)

var le = binary.LittleEndian

func appendFrame(b, record []byte) []byte {
	b = le.AppendUint32(b, uint32(len(record)))
	b = le.AppendUint32(b, crc32.ChecksumIEEE(b[len(b)-4:]))
	return append(le.AppendUint32(b, crc32.ChecksumIEEE(record)), record...)
}

// readFrames leaves out a last record whose append was interrupted. The first is written with
// the file, in one step, and so must be whole.
func readFrames(file []byte) (records [][]byte, err error) {
	rest, ok := bytes.CutPrefix(file, []byte(fileMagic))
	if !ok {
		return nil, fmt.Errorf("%w: it lacks the opening bytes of one", ErrDamaged)
	}
	for len(rest) > 0 || records == nil {
		record, size, ok := readFrame(rest)
		if ok {
			records, rest = append(records, record), rest[size:]
			continue
		}
		// After a loss of power, some file systems have zeros where the data never arrived.
		written := len(bytes.TrimRight(rest, "\x00"))
		if records != nil && (len(rest) < size || written <= size-crc32.Size) {
			break
		}
		return nil, fmt.Errorf("%w at byte %d", ErrDamaged, len(file)-len(rest))
	}
	return records, nil
}

// readFrame returns the first record, and as much as is known of the size of its frame.
func readFrame(b []byte) (record []byte, size int, ok bool) {
	if len(b) < frameHeader || crc32.ChecksumIEEE(b[:4]) != le.Uint32(b[4:]) {
		return nil, frameHeader, false
	}
	size = frameHeader + int(min(uint64(le.Uint32(b)), uint64(len(b))))
	if len(b) < size {
		return nil, size, false
	}
	record = b[frameHeader:size]
	return record, size, crc32.ChecksumIEEE(record) == le.Uint32(b[8:])
}
