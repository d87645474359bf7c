package dealing

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Drop ends a deal for good, because some phones have not revealed their nonces.
// It has the kind and the slot of a Seal, so no seat can sign both.
type Drop struct {
	PhoneIndexes []int `cbor:"4,keyasint"` // in its author's Commit, ascending; none if a later ballot came first
}

// A drop is a valid Drop.
type drop struct {
	id     game.Hash
	deal   *Deal
	seat   int
	guests []string
}

// BuildDrop returns the seat's Drop of a deal.
func (builder Builder) BuildDrop(dealID game.Hash, phoneIndexes []int) game.UnsignedMessage {
	r := builder.round
	return game.UnsignedMessage{StepID: r.newStepID(KindSeal, r.shuffles[dealID].begin.Number, 0), Refs: []game.Hash{dealID}, Body: wire.Encode(Drop{phoneIndexes})}
}

// validateDrop validates the body of a Drop of d by the author of c.
func (r *Round) validateDrop(id game.Hash, body Drop, d *Deal, c *commit) (applyFunc, error) {
	if len(c.phones) == 0 {
		return nil, fmt.Errorf("the Drop is from seat %d, whose Commit lists no phone", c.seat+1)
	}
	dropped, lowest := &drop{id: id, deal: d, seat: c.seat}, 0
	for _, index := range body.PhoneIndexes {
		if index < lowest || index >= len(c.phones) {
			return nil, fmt.Errorf("the Drop names phone index %d, expected at least %d and below %d", index, lowest, len(c.phones))
		}
		dropped.guests, lowest = append(dropped.guests, c.phones[index].Guest), index+1
	}
	return func(*Effects) {
		r.drops[id] = dropped
		d.drops = insertSorted(d.drops, dropped, func(a, b *drop) int { return a.seat - b.seat })
	}, nil
}

// findDrop returns a seat's Drop of d, or nil.
func (d *Deal) findDrop(seat int) *drop {
	if index := slices.IndexFunc(d.drops, func(dropped *drop) bool { return dropped.seat == seat }); index >= 0 {
		return d.drops[index]
	}
	return nil
}

// findRespondingSeats returns the seats that have sealed or dropped d.
func (d *Deal) findRespondingSeats() game.SeatSet {
	seats := d.sealedSeats
	for _, dropped := range d.drops {
		seats |= game.NewSeatSet(dropped.seat)
	}
	return seats
}

// findDrop returns a Drop of b's deal, or nil.
func (b *begin) findDrop() *drop {
	if last := b.lastShuffle; last != nil && last.deal != nil && len(last.deal.drops) > 0 {
		return last.deal.drops[0]
	}
	return nil
}
