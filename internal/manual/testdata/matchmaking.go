package p

var (
	jwt, version string
	mm           *match.Client
	m            match.Match
	scores       []float64
)
