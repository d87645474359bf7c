package bingo

import (
	"cmp"
	"fmt"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A seat that departs during a draw hands its key share to the remaining seats,
// which then send Shares in its place. So the round finishes whoever leaves.
// While a majority is honest and has not departed, the other seats' shares and
// all those handed over are together below the threshold.

// A KeyHandover is a departing seat's key share, encrypted to each recipient.
type KeyHandover struct {
	Recipients game.SeatSet `cbor:"1,keyasint"`
	Transfer   []byte       `cbor:"2,keyasint"` // see [deck.KeyShare.Transfer]
}

func (r *round) validateKeyHandover(m *game.Message, seat int) (func(), error) {
	deal, err := r.dealing.LookupSingleDeal(m)
	if err != nil {
		return nil, err
	}
	body, err := wire.Decode[KeyHandover](m.Body)
	if err := cmp.Or(m.CheckStep(r.newStepID(KindKeyHandover, m.Ballot, 0)), err); err != nil {
		return nil, err
	}
	if expected := deck.ComputeTransferSize(body.Recipients.Len()); len(body.Transfer) != expected {
		return nil, fmt.Errorf("transfer has %d bytes, expected %d for %d recipients", len(body.Transfer), expected, body.Recipients.Len())
	}
	return func() {
		d := r.getOrAddDraw(deal)
		if d.keyHandovers == nil {
			d.keyHandovers = map[int]KeyHandover{}
		}
		d.keyHandovers[seat] = body
	}, nil
}

// PrepareDeparture implements [game.Leaver].
func (p *player) PrepareDeparture(number int) bool {
	p.enterRound(number)
	p.backups.sendIfChanged(p.number, maxGuestBackupCount)
	switch d := p.findActiveDraw(); {
	case d == nil:
		return p.dealer.CanDepart()
	case p.isOver(d):
		p.concludeDraw(d)
	default:
		p.sendKeyHandover(d)
	}
	return true
}

func (p *player) sendKeyHandover(d *draw) {
	key := p.dealer.ReceiveKeyShare(d.Deal)
	if key == nil || p.hasSharedOtherDeal(d) {
		return
	}
	body := KeyHandover{Recipients: p.findAvailableSeats() &^ game.NewSeatSet(p.Seat)}
	var recipients []deck.PublicKey
	for seat := range body.Recipients.All() {
		recipients = append(recipients, p.table.Seats()[seat].ShareKey)
	}
	binding := p.dealing.DeriveBinding("handover", d.ID(), p.Seat)
	body.Transfer, _ = key.Transfer(p.Secret.DeriveKey("handover", d.ID()), binding, recipients) // each Join has a valid key
	p.SendOnce(game.UnsignedMessage{StepID: p.newStepID(KindKeyHandover, d.Ballot().Number, 0), Refs: []game.Hash{d.ID()}, Body: wire.Encode(body)})
}

// findAvailableSeats returns the seats that are neither convicted nor departed.
func (g *Game) findAvailableSeats() game.SeatSet {
	return g.table.AllSeats() &^ g.table.ConvictedSeats() &^ g.table.DepartedSeats()
}

// A handedOverKey identifies one holder's share of one deal.
type handedOverKey struct {
	deal   *dealing.Deal
	holder int
}

// receiveKeyHandover returns the key share that holder has handed to this seat, or nil.
func (p *player) receiveKeyHandover(d *draw, holder int) *deck.KeyShare {
	handover, exists := d.keyHandovers[holder]
	if !exists || !handover.Recipients.Has(p.Seat) {
		return nil
	}
	key, isCached := p.handedOverKeys[handedOverKey{d.Deal, holder}]
	if !isCached {
		// An invalid share is nil, as if its holder had vanished.
		binding := p.dealing.DeriveBinding("handover", d.ID(), holder)
		key, _ = d.Key().ReceiveTransfer(binding, d.Holders().Rank(holder), handover.Transfer, p.Secret.ShareKey(), handover.Recipients.Rank(p.Seat))
		p.handedOverKeys[handedOverKey{d.Deal, holder}] = key
	}
	return key
}

// FindProxiedSeats implements [game.Proxy].
func (p *player) FindProxiedSeats(number int) (proxied game.SeatSet) {
	p.enterRound(number)
	d := p.findActiveDraw()
	if d == nil {
		return 0
	}
	for holder := range d.keyHandovers {
		if p.receiveKeyHandover(d, holder) != nil {
			proxied |= game.NewSeatSet(holder)
		}
	}
	return proxied
}

// sendProxyShares sends Shares of a ball for departed seats, until it opens.
func (p *player) sendProxyShares(d *draw, ball int) {
	if p.hasSharedOtherDeal(d) {
		return
	}
	for holder := range (d.Holders() &^ p.findShareAuthors(d, ball)).All() {
		if key := p.receiveKeyHandover(d, holder); key != nil && d.nextBall() == ball && !p.isOver(d) {
			p.sendShareWithKey(d, ball, holder, key)
		}
	}
}
