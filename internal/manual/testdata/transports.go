package p

var steam transport.Transport

func dialSteam(context.Context, token.Endpoint) (transport.Transport, error) { panic(0) }
