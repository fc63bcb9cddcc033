package proto

import "github.com/tickwire/tickwire/internal/schema"

// Question is what a client says as it joins, or why it cannot be said.
type Question struct {
	Decl *Decl
	Body []byte
	Err  error
}

// Ask encodes the question of a join.
func (d *Decl) Ask(question Value) Question {
	if d.FromClient == nil { // Game.Use reports the declaration's error
		return Question{}
	}
	var w schema.Writer
	encoder := NewEncoder(d, d.FromClient, new(uint64), nil)
	err := encoder.Append(&w, question)
	return Question{d, w.Bytes(), err}
}
