package udp

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// portBytes is a socket address's port, which is big-endian and at the same offset in
// both families.
func portBytes(name *unix.RawSockaddrInet6) []byte {
	return (*[2]byte)(unsafe.Pointer(&name.Port))[:]
}

func asIPv4(name *unix.RawSockaddrInet6) *unix.RawSockaddrInet4 {
	return (*unix.RawSockaddrInet4)(unsafe.Pointer(name))
}

func decodeName(name *unix.RawSockaddrInet6) netip.AddrPort {
	port := binary.BigEndian.Uint16(portBytes(name))
	if name.Family == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4(asIPv4(name).Addr), port)
	}
	ip := netip.AddrFrom16(name.Addr)
	if name.Scope_id != 0 {
		ip = ip.WithZone(strconv.Itoa(int(name.Scope_id)))
	}
	return netip.AddrPortFrom(ip, port)
}

// encodeName returns the length written, or zero if a socket of this family cannot
// reach the address.
func encodeName(name *unix.RawSockaddrInet6, to netip.AddrPort, ipv6 bool) (length uint32) {
	switch ip := to.Addr(); {
	case ipv6 && ip.IsValid():
		*name = unix.RawSockaddrInet6{Family: unix.AF_INET6, Addr: ip.As16(), Scope_id: zoneIndex(ip.Zone())}
		length = unix.SizeofSockaddrInet6
	case ip.Is4():
		*asIPv4(name) = unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: ip.As4()}
		length = unix.SizeofSockaddrInet4
	}
	binary.BigEndian.PutUint16(portBytes(name), to.Port())
	return length
}

// interfaceIndexes caches the index of each interface that an address has named.
var interfaceIndexes sync.Map

func zoneIndex(zone string) uint32 {
	if zone == "" {
		return 0
	}
	if index, ok := interfaceIndexes.Load(zone); ok {
		return index.(uint32)
	}
	if index, err := strconv.ParseUint(zone, 10, 32); err == nil {
		return uint32(index)
	}
	device, err := net.InterfaceByName(zone)
	if err != nil {
		return 0
	}
	interfaceIndexes.Store(zone, uint32(device.Index))
	return uint32(device.Index)
}
