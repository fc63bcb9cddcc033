package udp

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// control has aligned room for a datagram's control messages: a timestamp and an address.
type control [9]uint64

// askForControls follows point.
func (c *call) askForControls() {
	for i := range c.count {
		c.headers[i].header.Control = (*byte)(unsafe.Pointer(&c.controls[i]))
		c.headers[i].header.SetControllen(int(unsafe.Sizeof(control{})))
	}
}

// controlOf returns the control message of a kind that came with a datagram, or nil.
func controlOf[T any](c *call, i int, level, kind int32) *T {
	rest := unsafe.Slice(c.headers[i].header.Control, c.headers[i].header.Controllen)
	for len(rest) >= unix.SizeofCmsghdr {
		header, data, after, err := unix.ParseOneSocketControlMessage(rest)
		if err != nil {
			break
		}
		if header.Level == level && header.Type == kind && len(data) >= int(unsafe.Sizeof(*new(T))) {
			return (*T)(unsafe.Pointer(&data[0]))
		}
		rest = after
	}
	return nil
}

// setControl gives a datagram its one control message. It follows point.
func setControl[T any](c *call, i int, level, kind int32, value T) {
	start, size := unsafe.Pointer(&c.controls[i]), int(unsafe.Sizeof(value))
	header := (*unix.Cmsghdr)(start)
	header.Level, header.Type = level, kind
	header.SetLen(unix.CmsgLen(size))
	*(*T)(unsafe.Add(start, unix.CmsgLen(0))) = value
	c.headers[i].header.Control = (*byte)(start)
	c.headers[i].header.SetControllen(unix.CmsgSpace(size))
}
