package bingo

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// NoCutName is how users and JSON refer to [dealing.NoCut].
const NoCutName = "none"

// A CutSummary says how the audience cut a deal.
type CutSummary struct {
	Method      string `json:"method"` // a [dealing.CutMethod], or [NoCutName]
	Code        string `json:"code"`   // see [FormatDrawCode]
	Digits      string `json:"digits"`
	PhoneCount  int    `json:"guests"`
	RedealCount int    `json:"redeals"` // the round's dropped deals that had a Seal or a Drop
}

// A CutState is the audience cut of a round. Its summary describes the final deal, or
// else the deck in UncutDeck. Without either, only RedealCount is set.
type CutState struct {
	CutSummary
	UncutDeck    *DrawStatement // set while its dice are due
	SilentGuests []string       // whom the round's Drops name
	HasSecretKey bool           // the round's [DrawRecord] is complete
}

// A PhoneRequest is what a seat needs from its guests' phones: commitments, to be
// submitted with [SetPhones] or, if Statement is set, their nonces, with [AddNonces].
type PhoneRequest struct {
	Round     int
	BeginID   game.Hash
	Statement *DrawStatement
}

// describeCut returns the summary of a deal without its RedealCount, or zero if it has no audience cut.
func (r *round) describeCut(deal *dealing.Deal) CutSummary {
	if deal.Ballot().CutMethod == dealing.NoCut {
		return CutSummary{}
	}
	s := r.getOrBuildStatement(deal.DeckID())
	return CutSummary{Method: string(s.Method), Code: s.code, Digits: deal.CutDigits(), PhoneCount: s.CountPhones()}
}

// describeDealtCut returns the summary of the active draw for its [Dealt] event.
func (r *round) describeDealtCut() CutSummary {
	if r.settings.CutMethod == dealing.NoCut {
		return CutSummary{Method: NoCutName}
	}
	return r.BuildReport(int(r.number)).(*Verdict).Cut
}

func countOpenedDeals(dropped []dealing.DroppedDeal) (count int) {
	for _, deal := range dropped {
		if deal.Opened {
			count++
		}
	}
	return count
}

// buildCutState returns the state of the round whose verdict so far is v.
func (r *round) buildCutState(v *Verdict) CutState {
	if r.settings.CutMethod == dealing.NoCut {
		return CutState{Method: NoCutName}
	}
	s := CutState{CutSummary: v.Cut, HasSecretKey: r.hasSecretKey()}
	s.RedealCount = countOpenedDeals(v.Dropped)
	for _, deal := range v.Dropped {
		s.SilentGuests = append(s.SilentGuests, deal.SilentGuests...)
	}
	if r.summary != nil || v.Status != game.Unfinished {
		return s
	}
	if deckID, isDue := r.dealing.FindUncutDeck(); isDue {
		statement := r.getOrBuildStatement(deckID)
		s.Method, s.Code, s.UncutDeck = string(statement.Method), statement.code, &statement.DrawStatement
	}
	return s
}

// buildPhoneRequest returns what the seat needs from its guests' phones, or nil.
func (p *player) buildPhoneRequest() *PhoneRequest {
	if p.round == nil || len(p.finalDraws) > 0 || p.dealer.AudienceRequest() == (dealing.AudienceRequest{}) {
		return nil
	}
	source := p.dealer.AudienceRequest()
	request := &PhoneRequest{Round: int(p.number), BeginID: source.BeginID}
	if source.DeckID != (game.Hash{}) {
		request.Statement = &p.getOrBuildStatement(source.DeckID).DrawStatement
	}
	return request
}
