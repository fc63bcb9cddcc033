package p

func openRoom(string) (*tickwire.Room, error) { return nil, nil }

func openNewRoom(string) (*tickwire.Room, error) { return nil, nil }
