package p

var credential string
