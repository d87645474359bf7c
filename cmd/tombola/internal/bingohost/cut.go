package bingohost

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// A Cut is the audience cut of the displayed round. Until that has a deck to show, its
// Method is the table's.
type Cut struct {
	bingo.CutSummary
	IsRollDue    bool `json:"due"`
	HasSecretKey bool `json:"keyed"`
}

func convertCut(state *bingo.State) Cut {
	source := state.LatestRound.Cut
	cut := Cut{source.CutSummary, source.UncutDeck != nil, source.HasSecretKey}
	cut.Method = cmp.Or(cut.Method, string(state.Settings.CutMethod), bingo.NoCutName)
	return cut
}

// An ExcludedGuest is a guest whose phone this seat no longer asks to cut.
type ExcludedGuest struct {
	Key              string `cbor:"1,keyasint"`
	JoinedAfterRound int    `cbor:"2,keyasint"`
}

func newExcludedGuest(guest Guest) ExcludedGuest {
	return ExcludedGuest{guest.Key(), guest.JoinedAfterRound}
}

// IsExcludedFromCut reports whether guest's phone has caused a redeal, and is not asked again.
func (d *Directory) IsExcludedFromCut(guest Guest) bool {
	return slices.Contains(d.registry.ExcludedGuests, newExcludedGuest(guest))
}

// ListExcludedGuests returns the guests for whom [Directory.IsExcludedFromCut] is true.
func (d *Directory) ListExcludedGuests() []PeerGuest {
	guests := []PeerGuest{}
	for _, guest := range d.guests {
		if d.IsExcludedFromCut(guest) {
			guests = append(guests, PeerGuest{guest, guest.Key()})
		}
	}
	return guests
}

// MayCut reports whether guest holds tickets in round, and is not excluded from the cut.
func (d *Directory) MayCut(guest Guest, round int) bool {
	isSuspended := guest.home != nil && slices.Contains(d.registry.SuspendedSeatIDs, guest.home.seatID)
	return round > guest.JoinedAfterRound && !isSuspended && !d.IsExcludedFromCut(guest)
}

// excludeFromCut also discards the entries of guests who have been removed.
func (c *Controller) excludeFromCut(guests []Guest) error {
	return c.updateRegistry(func(r *Registry) error {
		r.ExcludedGuests = nil
		for _, excluded := range c.Directory().ListExcludedGuests() {
			guests = append(guests, excluded.Guest)
		}
		for _, guest := range guests {
			r.ExcludedGuests = append(r.ExcludedGuests, newExcludedGuest(guest))
		}
		return nil
	})
}

// IncludeInCut has the seat ask the guest with a [Guest.Key] to cut again.
func (c *Controller) IncludeInCut(key string) error {
	return c.updateRegistry(func(r *Registry) error {
		_, err := c.Directory().findGuestByKey(key)
		r.ExcludedGuests = slices.DeleteFunc(slices.Clone(r.ExcludedGuests), func(guest ExcludedGuest) bool { return guest.Key == key })
		return err
	})
}

// CutDeck enters a roll of dice for the deck with code. It ignores spaces and commas in input.
func (c *Controller) CutDeck(ctx context.Context, code, input string) error {
	digits := strings.Join(strings.FieldsFunc(input, func(r rune) bool { return unicode.IsSpace(r) || r == ',' }), "")
	return c.session.SubmitCommand(ctx, bingo.CutDeck{Digits: digits, Code: code})
}

// ListRevealingPhones returns the phones whose nonces the seat requests, or nil.
func (s *Snapshot) ListRevealingPhones() []dealing.Phone {
	request := s.State.PhoneRequest
	if request == nil || request.Statement == nil {
		return nil
	}
	for _, dealer := range request.Statement.Dealers {
		if dealer.Nick == s.OwnNick {
			return dealer.Phones
		}
	}
	return nil
}

// countSilentGuests returns how often the Drops of round name each guest, if it is displayed.
func (s *Snapshot) countSilentGuests(round int) map[string]int {
	countByName := map[string]int{}
	if round == s.Round {
		for _, name := range s.State.LatestRound.Cut.SilentGuests {
			countByName[name]++
		}
	}
	return countByName
}
