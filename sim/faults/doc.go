// Package faults plays a game through a storm of faults that it draws from a seed. All the while
// it checks what Tickwire promises, each an [Invariant], and whatever else the game asks.
//
// Describe a game with a [Room] or a [Match], and give it to [Test] or [Hunt]. They
// run it on package sim, so a seed gives the same run every time, as long as the game
// takes its own chances from [Run.Rand].
//
// # What is drawn
//
//   - Networks: delay, jitter, loss in bursts, duplicates, reordering and bottlenecks, changing in
//     play; blackouts; UDP blocked; new addresses and ports.
//   - Processes: joins, leaves, crashes, resumes, a second login, long frames, and freezes, hidden
//     tabs and suspends of up to 40 s.
//   - Clocks: frame rates from half to 2.4 times the tick rate, drift of up to 1%, and ticks and
//     packet numbers that start just short of a wrap.
//   - In a room: pauses, single steps, time scales, stalls, jumps of the wall clock, and the coding
//     that a crowded room uses. With Build, clients of older builds, which may change at a reload.
//     With Farewell, kicks and a close, and with Transfers, moves between two rooms.
//   - In a Hosted room: NATs, browsers, a relay that restarts, and a new address for the host.
//   - With Saving: crashes, also as the server starts; clean restarts; saved games that the same
//     people return to; a store that is slow, failing or full for up to 12 s; and upgrades that
//     succeed, cannot load, are killed, lose their link or lose the old server.
//   - With Hosted and Saving: a host that leaves, crashes or is cut off, while none of its standbys
//     has a fault. The faults of the host, its standbys and the relay begin some seconds apart,
//     since a room ends if most are lost at once. A new host gets a good link.
//   - In a match: NATs, browsers, spectators, no relay, relays that restart or stop forwarding,
//     direct paths that fail, partitions, and loss in one direction. Any node may fail, though one
//     that listens keeps its address and its paths. A match that ends must start again.
//
// # What a room is allowed
//
// After 20 s on a working link, a client must lack nothing older, and once the room is paused it
// must equal the server. State, and the messages that wait for it, also get the time that the link
// needs for the room's strings and collections: at 8 to 200 KiB a second, by its loss and jitter,
// and at most a fifth of a bottleneck's rate. The changes of an entity with no string, collection or
// ID get no such time. A last tick may be missed only if that time is over the 30 s that a room
// waits, and it has waited them.
//
// A restored room may go back by at most 1 s, and not at all after a clean stop, an upgrade or a
// host that leaves. On a clean link no input may be late, and no press stale.
//
// A kick fails a run unless the run made it. A guest who is kicked while cut off, and whose host
// then changes, may end with a timeout. A client that timed out before a restart is not told so,
// and searches until its resume window ends. A change through a pointer kept from an earlier tick
// fails [Truth], since it is sent late.
//
// # What a match is allowed
//
//   - A player may leave only within 8 s of a fault of their own that lasted over 1.5 s or closely
//     followed another. Time in which the match stood still does not count.
//   - Loss alone may idle a player. With loss on a WebSocket, a brief blackout or a stall may also
//     cost them their seat, since TCP's backoff can outlast the timeout.
//   - All must play together within 20 s of the start, and 60 s of the last fault. If loss stalls a
//     WebSocket at the start, each must have confirmed a frame by 20 s, and all must play together
//     by 60 s.
//   - With no relay, the listener's outage is everyone's, unless two other players are active and
//     all have direct paths.
//
// When one player of three or more falls silent in a calm match, no other may freeze for over 1 s,
// with or without loss. A step is a one-way trip and the slowest player's frame or tick. Going on
// takes five, after a silence of 300 ms or three ticks, of which the window hides some. So where a
// step is over 150 ms, the limit is 1 s + 7 × (step − 150 ms). A leg on a WebSocket with loss
// counts as the longest that TCP held a message meanwhile. If that makes a second player dial
// again, the silence is not judged.
//
// # When it looks
//
// Messages, presses, restores and each client's newest state are checked as they come. What is
// drawn, convergence and fairness are checked every 2 s, peers' agreement four times a second, and
// memory every 40 s. For some seconds in each minute, fresh rooms load a saved one, and must go on
// to the same hashes.
package faults
