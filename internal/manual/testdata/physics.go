package p

func solid(*tickwire.Step, int, int) bool { panic(0) }
