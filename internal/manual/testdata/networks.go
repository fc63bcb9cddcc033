package p

var packet []byte
