package proto

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/internal/schema"
	"github.com/tickwire/tickwire/report"
)

// Terms is what a client and a server have in common.
type Terms struct {
	Agreed []*Decl
	// Taken says of each of the client's types whether it is agreed.
	Taken []bool
	// Compared has the agreed types that differ, and Mismatches those that are not agreed.
	Compared   []Comparison
	Mismatches []report.Mismatch
}

func findOffer(offers []TypeOffer, d *Decl) (place int, found bool) {
	return slices.BinarySearchFunc(offers, d.Name, func(offer TypeOffer, name string) int { return cmp.Compare(offer.Name, name) })
}

// Differing returns the declarations that need an exchange of outlines, and their places in the hello.
func Differing(catalogue []*Decl, offers []TypeOffer) (decls []*Decl, places []int) {
	for _, d := range catalogue {
		if i, found := findOffer(offers, d); found && offers[i].Kind == d.Kind && offers[i].Hash != d.Hash() {
			decls, places = append(decls, d), append(places, i)
		}
	}
	return decls, places
}

// WritePlaces goes before the server's outlines.
func WritePlaces(w *schema.Writer, places []int) {
	w.WriteUvarint(uint64(len(places)))
	for _, place := range places {
		w.WriteUvarint(uint64(place))
	}
}

// ReadPlaces returns the declarations of a client's catalogue that the server's outlines are of.
func ReadPlaces(r *schema.Reader, catalogue []*Decl) (decls []*Decl, err error) {
	next := uint64(0)
	for n := r.ReadUvarint(); n > 0; n-- {
		place := r.ReadUvarint()
		if place < next || place >= uint64(len(catalogue)) {
			return nil, ErrMalformed
		}
		decls, next = append(decls, catalogue[place]), place+1
	}
	return decls, r.Err()
}

// Agree matches a client's types with the server's catalogue.
func Agree(catalogue []*Decl, offers []TypeOffer) (Terms, error) {
	t := Terms{Taken: make([]bool, len(offers))}
	known := make([]bool, len(offers))
	for _, d := range catalogue {
		i, found := findOffer(offers, d)
		m := report.Mismatch{Name: d.Name, Kind: d.Kind.String(), OnClient: found, OnServer: true}
		if !found && !d.Optional {
			return t, fmt.Errorf("%v; rebuild it, or declare the type Optional", m)
		}
		if found {
			known[i] = true
			err := t.agree(d, &offers[i])
			if err == nil {
				t.Agreed, t.Taken[i] = append(t.Agreed, d), true
				continue
			}
			m.Why = ClipText(err.Error(), maxWhyBytes)
			if !d.Optional || !offers[i].Optional {
				return t, errors.New(m.String())
			}
		}
		t.Mismatches = append(t.Mismatches, m)
	}
	for i, offer := range offers {
		m := report.Mismatch{Name: offer.Name, Kind: offer.Kind.String(), OnClient: true}
		switch {
		case known[i]:
		case !offer.Optional:
			return t, fmt.Errorf("%v; rebuild it, or declare the type Optional", m)
		default:
			t.Mismatches = append(t.Mismatches, m)
		}
	}
	return t, nil
}

func (t *Terms) agree(d *Decl, offer *TypeOffer) error {
	switch {
	case offer.Kind != d.Kind:
		return fmt.Errorf("the client declares it as another kind, %v", offer.Kind)
	case offer.Hash == d.Hash():
		return nil
	}
	comparison, err := Compare(d, d.Own(), offer.Outline)
	if err == nil {
		t.Compared = append(t.Compared, comparison)
	}
	return err
}
