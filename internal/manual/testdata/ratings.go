package p

var red, green, blue rating.Rating
