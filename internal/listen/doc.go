// Package listen gives a server one port number for both UDP and TCP. It is empty in
// a browser.
package listen
