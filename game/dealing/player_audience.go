package dealing

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// An AudienceRequest is what a seat needs from its guests' phones: commitments
// for a Begin or, if DeckID is set, the nonces for that deck. The zero value asks for nothing.
type AudienceRequest struct{ BeginID, DeckID game.Hash }

// An audience holds what a seat's guests have answered. None of it is stored: after
// a restart the seat asks again, and a phone may reveal again for the same deck.
type audience struct {
	isPresent bool
	request   AudienceRequest

	phonesBeginID game.Hash // for which phones were collected
	phones        []Phone
	hasAllPhones  bool
	nonces        map[game.Hash]game.Hash // by commitment

	cutDeckID game.Hash // for which cutDigits were rolled
	cutDigits string
}

// SetHasAudience sets whether the seat waits for phones before it commits.
func (p *Player) SetHasAudience(isPresent bool) { p.audience.isPresent = isPresent }

// AudienceRequest returns what the last [Player.SendDueMessages] was waiting for.
func (p *Player) AudienceRequest() AudienceRequest { return p.audience.request }

// SetPhones sets the phones of the seat's Commit for a Begin. It is sent when isComplete,
// or else after [CommitWindow]. Phones that come too late are ignored.
func (p *Player) SetPhones(beginID game.Hash, phones []Phone, isComplete bool) error {
	if err := p.round.checkPhones(phones, CutByPhones); err != nil {
		return err
	}
	if a := &p.audience; a.request == (AudienceRequest{BeginID: beginID}) {
		a.phonesBeginID, a.phones, a.hasAllPhones = beginID, slices.Clone(phones), isComplete
	}
	return nil
}

// AddNonces records the nonces that open commitments of the requested deck, and ignores any other.
func (p *Player) AddNonces(nonces []game.Hash) {
	s := p.round.shuffles[p.audience.request.DeckID]
	if s == nil {
		return
	}
	noncesByCommitment := map[game.Hash]game.Hash{}
	for _, nonce := range nonces {
		noncesByCommitment[HashNonce(p.round.config.DomainPrefix, nonce)] = nonce
	}
	for _, phone := range s.findCommit(p.context.Seat).phones {
		if nonce, exists := noncesByCommitment[phone.Commitment]; exists {
			p.audience.nonces[phone.Commitment] = nonce
		}
	}
}

// SetCutDigits sets the digits with which the seat, as the caller, cuts a deck.
// They must pass [CheckCutDigits].
func (p *Player) SetCutDigits(deckID game.Hash, digits string) {
	p.audience.cutDeckID, p.audience.cutDigits = deckID, digits
}

// sendCutIfRolled sends the caller's Cut of b's deck, once it has the digits.
func (p *Player) sendCutIfRolled(b *begin) {
	if a := &p.audience; a.cutDeckID == b.lastShuffle.id {
		p.context.SendOnce(p.builder.BuildCut(a.cutDeckID, a.cutDigits))
	}
}

// pollPhones returns the phones for the seat's Commit in b, and whether that is due.
func (p *Player) pollPhones(b *begin) (phones []Phone, isDue bool) {
	a := &p.audience
	if b.CutMethod != CutByPhones || !a.isPresent {
		return nil, true
	}
	if a.phonesBeginID == b.id {
		phones, isDue = a.phones, a.hasAllPhones
	}
	if isDue || p.context.HasTimerExpired(game.Timer{Label: "phones", Step: p.round.newStepID(KindCommit, b.Number, 0)}, CommitWindow) {
		return phones, true
	}
	a.request = AudienceRequest{BeginID: b.id}
	return nil, false
}

// sealOrDrop seals d if the seat has every nonce that it committed to, and drops it
// after [RevealTimeout]. A phone takes a second deck for one nonce, or a third in one round,
// for cheating. So the seat asks only about the highest ballot's, and one without a convict.
func (p *Player) sealOrDrop(d *Deal) {
	a := &p.audience
	var nonces []game.Hash
	var missingIndexes []int
	for index, phone := range d.findCommit(p.context.Seat).phones {
		if nonce, exists := a.nonces[phone.Commitment]; exists {
			nonces = append(nonces, nonce)
		} else {
			missingIndexes = append(missingIndexes, index)
		}
	}
	switch timer := (game.Timer{Label: "nonces", Step: p.round.newStepID(KindSeal, d.begin.Number, 0)}); {
	case len(nonces)+len(missingIndexes) > 0 && d.begin.Seats&p.round.table.ConvictedSeats() != 0:
	case len(missingIndexes) == 0:
		p.context.SendOnce(p.builder.BuildSeal(d.id, nonces...))
	case d.begin != p.round.highestBegin():
		p.context.SendOnce(p.builder.BuildDrop(d.id, nil))
	case p.context.HasTimerExpired(timer, RevealTimeout):
		p.context.SendOnce(p.builder.BuildDrop(d.id, missingIndexes))
	default:
		a.request = AudienceRequest{d.begin.id, d.deckID}
	}
}
