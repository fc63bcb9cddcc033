// Package wasm makes a WebAssembly module from Go's linker smaller to download.
package wasm

import (
	"bytes"
	"encoding/binary"
)

const (
	header      = "\x00asm\x01\x00\x00\x00"
	dataSection = 11
	// A segment starts with memory 0 and the expression "i32.const ADDRESS end".
	segmentStart, expressionEnd = "\x00\x41", 0x0b
	// longestGap is the most zeros that are filled in. Longer runs would only swell the module.
	longestGap = 256
)

// JoinData returns the module with its data in few segments. The linker starts a new one after
// every 8 zeros, and the addresses of those 80,000 segments compress far worse than the zeros
// would. A module that is not laid out as expected is returned as it is.
func JoinData(module []byte) []byte {
	rest, ok := bytes.CutPrefix(module, []byte(header))
	for ok && len(rest) > 0 {
		size, n := binary.Uvarint(rest[1:])
		if n <= 0 || size > uint64(len(rest)-1-n) {
			break
		}
		before, section, after := module[:len(module)-len(rest)], rest[1+n:][:size], rest[1+n:][size:]
		if rest[0] != dataSection {
			rest = after
			continue
		}
		segments, ok := readSegments(section)
		if !ok {
			break
		}
		section = writeSegments(join(segments))
		return bytes.Join([][]byte{before, binary.AppendUvarint([]byte{dataSection}, uint64(len(section))), section, after}, nil)
	}
	return module
}

type segment struct {
	address uint64
	data    []byte
}

func readSegments(section []byte) (segments []segment, ok bool) {
	r := bytes.NewBuffer(section)
	count, err := binary.ReadUvarint(r)
	for ; err == nil && count > 0; count-- {
		var s segment
		var size uint64
		if string(r.Next(len(segmentStart))) != segmentStart {
			return nil, false
		}
		s.address, err = binary.ReadUvarint(r) // it is signed, and never negative
		if end, _ := r.ReadByte(); err != nil || end != expressionEnd {
			return nil, false
		}
		if size, err = binary.ReadUvarint(r); size > uint64(r.Len()) {
			return nil, false
		}
		s.data = bytes.Clone(r.Next(int(size)))
		segments = append(segments, s)
	}
	return segments, err == nil && r.Len() == 0
}

// join merges neighbours. The linker's segments never overlap, so each gap between two is zeros.
func join(segments []segment) (joined []segment) {
	for _, s := range segments {
		if len(joined) > 0 {
			last := &joined[len(joined)-1]
			if end := last.address + uint64(len(last.data)); s.address >= end && s.address-end <= longestGap {
				last.data = append(append(last.data, make([]byte, s.address-end)...), s.data...)
				continue
			}
		}
		joined = append(joined, s)
	}
	return joined
}

func writeSegments(segments []segment) []byte {
	out := binary.AppendUvarint(nil, uint64(len(segments)))
	for _, s := range segments {
		out = binary.AppendUvarint(append(out, segmentStart...), s.address)
		if last := &out[len(out)-1]; *last&0x40 != 0 { // it would read as the sign
			*last |= 0x80
			out = append(out, 0)
		}
		out = append(binary.AppendUvarint(append(out, expressionEnd), uint64(len(s.data))), s.data...)
	}
	return out
}
