package p

var (
	input   Input
	overlay interface{ Show(...any) }
)
