package p

var (
	spawn, claimed, position guard.Vec
	elapsed                  time.Duration
	strikes                  *guard.Strikes
)
