// Package browser holds what Go code needs to call a browser's own APIs safely. It is
// empty on every other platform.
package browser
