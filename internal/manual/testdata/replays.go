package p

var (
	file      *os.File
	recording *replay.Reader
)
