package p

func openRoom(string) (*tickwire.Room, error) { return nil, nil }

func chargeCard(context.Context, string, string) (bool, error) { return false, nil }

func giveItem(string) {}
