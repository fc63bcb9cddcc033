package drive

// Phased is a Room whose ticks can be moved within their interval, so that a driver can
// choose which rooms run together.
type Phased interface {
	// Align moves the ticks a little towards a phase: the fraction of an interval by which
	// they follow whole intervals of the driver's clock. It is called after each tick.
	Align(phase float64)
}
