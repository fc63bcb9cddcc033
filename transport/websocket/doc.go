// Package websocket carries datagrams as binary WebSocket messages, for browsers and
// for networks that block UDP. A stream stalls behind each lost packet, so queues here
// are short and drop their oldest datagram, and the kernel's and the browser's own
// buffers are kept small.
//
// In a browser, Dial uses the browser's WebSocket and links no HTTP code.
package websocket

// name is what this package's transports call themselves.
const name = "websocket"

// unsentLimit is about the most bytes left waiting in the kernel or the browser.
const unsentLimit = 4096
