package p

var account struct{ ID string }
