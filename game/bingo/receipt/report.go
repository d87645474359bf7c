package receipt

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A Report is the result of checking a whole receipt.
type Report struct {
	TableName string        `json:"table"`
	Guest     string        `json:"guest"`
	Rounds    []RoundReport `json:"-"`
	// IsCrossChecked means that [Report.CrossCheck] has compared the rounds with a transcript.
	IsCrossChecked bool `json:"cross_checked"`
}

// A RoundReport is the result of one round of a receipt.
type RoundReport struct {
	SeriesID game.Hash `json:"series"`
	Number   int       `json:"round"`
	Result
	Method     string `json:"method,omitempty"`
	Digits     string `json:"digits,omitempty"`
	PhoneCount int    `json:"guests"`
	// Guest and SeatID are those of a valid attestation.
	Guest  string    `json:"guest,omitempty"`
	SeatID game.Hash `json:"seat,omitzero"`
	// Nick is set only if a transcript shows whose key SeatID is. Anyone can put a nick in a record.
	Nick string `json:"nick,omitempty"`

	record    *bingo.DrawRecord // nil unless it is well formed
	seenBalls []int
}

// EventName implements [game.Event].
func (*Report) EventName() string { return "receipt" }

// EventName implements [game.Event].
func (RoundReport) EventName() string { return "receipt_round" }

// Check checks each round of r.
func Check(r *Receipt) *Report {
	report := &Report{TableName: r.TableName, Guest: r.Guest}
	for _, round := range r.Rounds {
		entry := RoundReport{SeriesID: round.SeriesID, Number: int(round.Number), Result: CheckRound(&round), seenBalls: round.Seen.Balls}
		if record := round.Record; entry.Code != "" {
			entry.record, entry.Method, entry.Digits, entry.PhoneCount = record, string(record.Statement.Method), record.Digits, record.Statement.CountPhones()
		}
		if entry.IsAttested {
			entry.Guest, entry.SeatID = round.Attestation.Guest, round.Attestation.SeatID
		}
		report.Rounds = append(report.Rounds, entry)
	}
	return report
}

// ListTickets returns the tickets of the round's record, in the order of their indexes.
func (r *RoundReport) ListTickets() (tickets []bingo.Ticket) {
	if r.record == nil {
		return nil
	}
	for index, opening := range r.record.Openings {
		for _, owned := range opening.Tickets {
			tickets = append(tickets, bingo.NewTicket(owned, r.record.Statement.Dealers[index].Nick))
		}
	}
	return tickets
}
