package p

func openRoom(string) (*tickwire.Room, error) { return nil, nil }

func chargeCard(context.Context, string, any) (bool, error) { return false, nil }

func giveItem(buyer, item string) {}
