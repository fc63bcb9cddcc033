package tickwire

import "github.com/tickwire/tickwire/report"

// RoomStats is a room's figures and counters.
type RoomStats = report.RoomStats

// NetStats describes one end of a connection.
type NetStats = report.NetStats

// PeerStats is the server's figures for one peer. They depend on the network and are
// not recorded, so keep them out of the game's rules.
type PeerStats = report.PeerStats

// ClientStats is a client's figures and counters.
type ClientStats = report.ClientStats

// Correction describes a prediction that the server proved wrong.
type Correction = report.Correction

// Mismatch is an [Optional] type that a client and its server do not share, and so do not send.
type Mismatch = report.Mismatch

// TypeInfo describes one declaration to a tool that was built without it.
type TypeInfo = report.TypeInfo
