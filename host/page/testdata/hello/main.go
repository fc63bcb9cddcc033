//go:build js

package main

import "syscall/js"

func main() { js.Global().Get("document").Set("title", "hello from Go") }
