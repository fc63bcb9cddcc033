package p

var (
	jwt, version string
	mm           *match.Client
	m            match.Match
	scores       []float64
	db, _        = sqlstore.Open(ctx, "")
	modes        []matchmaker.Mode
	auth         matchmaker.Auth
)
