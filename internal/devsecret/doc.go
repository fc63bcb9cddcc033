// Package devsecret tells this machine's user from a stranger, on a development server
// that has no login. A loopback address cannot, since a reverse proxy or another user
// has one too.
//
// The secret is a file that only the user can read. A program signs its request with
// it. A browser gets a signed cookie, by a link that works once or by pasting the secret.
package devsecret

// Header is the request header that carries the result of Prove.
const Header = "Tickwire-Proof"
