package p

var ball struct{ Position, Velocity fixed.Vec2 }
