// Package webtransport carries datagrams over WebTransport, which gives a browser
// unreliable delivery: a lost packet holds up no other.
//
// Outside a browser this package links QUIC, so only a program that imports it pays
// for that. In a browser, Dial uses the browser's own WebTransport and links none.
package webtransport

// name is what this package's transports call themselves.
const name = "webtransport"

// maxDatagram is the most that is sent. Chromium silently loses a datagram only a
// little larger.
const maxDatagram = 1200
