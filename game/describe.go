package game

import (
	"fmt"
	"strings"

	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A MessageDescription is one message as text that is safe to print.
type MessageDescription struct {
	ID    Hash   `json:"id"`
	Round int    `json:"round"`
	Nick  string `json:"nick"`
	Kind  string `json:"kind"`
	Text  string `json:"text"`
	Valid bool   `json:"valid"`

	scope Hash
}

// EventName implements [Event].
func (MessageDescription) EventName() string { return "action" }

// DescribeMessages describes the log from startIndex up to, but not including, endIndex.
func (t *Table) DescribeMessages(startIndex, endIndex int) ([]MessageDescription, error) {
	var descriptions []MessageDescription
	for index := startIndex; index < endIndex; index++ {
		m, err := t.ReadMessage(index)
		if err == nil {
			err = t.reloadSlot(m)
		}
		if err != nil {
			return nil, err
		}
		descriptions = append(descriptions, t.DescribeMessage(m))
	}
	return descriptions, nil
}

// DescribeMessage describes an accepted message that is not evicted.
func (t *Table) DescribeMessage(m *Message) MessageDescription {
	entry := t.messages.Lookup(m.ID)
	d := MessageDescription{ID: m.ID, Round: int(m.Round), Nick: t.findNick(m.Author), Kind: t.lookupKind(m.Kind).Name, Valid: entry.ValidationErr == nil, scope: m.Scope}
	if d.Valid {
		d.Text = t.describeValidMessage(m)
	} else {
		d.Text = fmt.Sprintf("sends a bad %s: %v", d.Kind, entry.ValidationErr)
	}
	if entry.IsSlotRepeat {
		d.Text += " (a second message for the same step)"
	}
	return d
}

func (t *Table) describeValidMessage(m *Message) string {
	e := t.lookupEpoch(m) // nil for the charter
	switch charter := t.Charter(); m.Kind {
	case wire.KindCharter:
		return fmt.Sprintf("opens table %s#%s for %s, with %d seats", charter.Name, t.tableID.Code(), charter.Game, charter.SeatCount)
	case wire.KindJoin:
		return fmt.Sprintf("asks for a seat with card %.16s", t.members.LookupApplication(m.ID).Card.Fingerprint())
	case wire.KindReturn:
		return "asks for a seat again"
	case wire.KindDepart:
		return "leaves the table"
	case wire.KindRemove:
		return "removes " + t.members.LookupEndedApplication(m.ID).Nick
	case wire.KindAdmit:
		if ended := t.members.LookupEndedApplication(m.Refs[len(m.Refs)-1]); ended != nil {
			return "frees the seat of " + ended.Nick
		}
		seats := t.members.ListAdmitted(m.ID)
		return fmt.Sprintf("gives seat %d to %s", len(seats), seats[len(seats)-1].Nick)
	case wire.KindRoster:
		return fmt.Sprintf("closes the roster at %d seats", len(t.members.ListAdmitted(m.Refs[0])))
	case wire.KindVote:
		return fmt.Sprintf("votes for %s as caller in term %d", e.Seats()[e.CallerOf(m.Ballot)].Nick, m.Ballot)
	case wire.KindClose:
		return describeClosing(e.LookupClosing(m.ID), t.formatRoundSuffix(" from round %d", e.LookupClosing(m.ID).FirstRound()))
	case wire.KindFollow:
		return "goes on under the forced roster"
	default:
		return e.rules.DescribeMessage(m)
	}
}

func describeClosing(c *Closing, roundSuffix string) string {
	verb := map[membership.CloseMode]string{membership.Proposed: "proposes", membership.ByDepartures: "declares, since most seats have left,", Forced: "forces"}[c.Mode]
	if c.IsEnd {
		return verb + " the end of the table"
	}
	var nicks []string
	for _, seat := range c.Seats {
		nicks = append(nicks, seat.Nick)
	}
	return fmt.Sprintf("%s a roster of %s%s", verb, strings.Join(nicks, ", "), roundSuffix)
}

// formatRoundSuffix formats a roster's first round, or returns "" if the table has a single round.
func (t *Table) formatRoundSuffix(format string, round int) string {
	if t.Charter().RoundCount == 1 {
		return ""
	}
	return fmt.Sprintf(format, round)
}

func (t *Table) findNick(author SeatID) string {
	if seat, isSeated := t.SeatOf(author); isSeated {
		return t.Seats()[seat].Nick
	}
	if applicant := t.members.FindApplicant(author); applicant != nil {
		return applicant.Nick
	}
	return "the opener"
}
