package bingo

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game"
)

// DescribeMessage implements [game.Rules].
func (g *Game) DescribeMessage(m *game.Message) string {
	if m.Kind == KindGuestBackup { // it may be in round 0
		return "gives the other seats an encrypted copy of its guest list"
	}
	r := g.lookupRound(int(m.Round))
	switch m.Kind {
	case KindCall:
		if g.isWholeDeckCalled() {
			return "calls every ball"
		}
		return fmt.Sprintf("calls ball %d", m.Index)
	case KindShare:
		return r.describeShare(m)
	case KindKeyHandover:
		return "hands its key share to the remaining seats"
	case KindAnnotation:
		return r.annotations[m.ID].describe()
	case KindKeyShare:
		return "publishes the key share of " + g.table.Seats()[m.Index].Nick
	case KindWinner:
		return r.lookupDraw(m).describeClaim(m)
	case KindEnd:
		return "ends the table"
	default:
		return r.dealing.DescribeMessage(m)
	}
}

func (r *round) describeShare(m *game.Message) string {
	author, _ := r.table.SeatOf(m.Author)
	holder, deckIndex := r.splitShareIndex(m, author)
	text := "gives its share of every ball"
	if !r.isWholeDeckCalled() {
		text = r.lookupDraw(m).describeShare(int(deckIndex))
	}
	if holder != author {
		text += ", for " + r.table.Seats()[holder].Nick
	}
	return text
}

// lookupDraw returns the draw of a valid Share or Winner.
func (r *round) lookupDraw(m *game.Message) *draw {
	deal, _ := r.dealing.LookupDeal(m)
	return r.drawsByDeal[deal]
}

func (d *draw) describeShare(deckIndex int) string {
	switch ballIndex := slices.Index(d.deckIndexes, deckIndex); {
	case ballIndex < 0:
		return "gives a share of a card in a deal that is not final"
	case ballIndex < len(d.balls):
		return fmt.Sprintf("gives its share of ball %d, which is %d", ballIndex+1, d.balls[ballIndex])
	default:
		return fmt.Sprintf("gives its share of ball %d", ballIndex+1)
	}
}

func (d *draw) describeClaim(m *game.Message) string {
	switch {
	case !d.isDecided:
		return "declares winners, which the open balls cannot confirm"
	case !bytes.Equal(m.Body, d.wins.Body()):
		return "declares a win that the balls do not give"
	case len(d.tickets) == 0:
		return "declares that nobody held a ticket"
	}
	last := d.describeWin(len(d.wins) - 1)
	return fmt.Sprintf("declares a win for %s on %s", strings.Join(last.Winners, ", "), FormatCall(last.Ball, d.balls))
}

func (a *annotation) describe() string {
	switch {
	case a.CancelReason != "":
		return "cancels the round: " + a.CancelReason
	case a.isClosing():
		return fmt.Sprintf("closes the round, with %d pass-overs", len(a.PassOvers))
	default:
		return fmt.Sprintf("passes over a winner (%d so far)", len(a.PassOvers))
	}
}
