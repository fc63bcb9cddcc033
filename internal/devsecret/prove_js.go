package devsecret

// Prove returns nothing in a browser, whose proof is its cookie.
func Prove(string) (string, error) { return "", nil }
