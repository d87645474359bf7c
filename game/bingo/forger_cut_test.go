package bingo

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// ListForgeableKinds returns the kinds that [Forger.ForgeMessage] builds at a table with a cut method.
func ListForgeableKinds(method dealing.CutMethod) []game.Kind {
	if method == dealing.NoCut {
		return ForgeableKinds
	}
	return slices.Insert(slices.Concat(ForgeableKinds, []game.Kind{KindAnnotation, KindKeyShare}), slices.Index(ForgeableKinds, dealing.KindSeal), dealing.KindCut)
}

// listInventedPhones returns the phones of the forger's Commit for begin.
func (f Forger) listInventedPhones(begin *game.Message) []dealing.Phone {
	if f.round().settings.CutMethod != dealing.CutByPhones || decodeBeginBody(begin.Body).NeedsDice {
		return nil
	}
	return forgedPhones
}

// forgeSealOrDrop opens or withholds the nonces of the forger's Commit.
func (f Forger) forgeSealOrDrop(deal *dealing.Deal) game.UnsignedMessage {
	phones := f.round().dealing.BuildStatement(deal.DeckID()).Dealers[deal.Ballot().Seats.Rank(f.Seat)].Phones
	switch {
	case len(phones) == 0:
		return f.newBuilder().BuildSeal(deal.ID())
	case f.flipCoin():
		return f.newBuilder().BuildSeal(deal.ID(), forgedNonces...)
	default:
		return f.newBuilder().BuildDrop(deal.ID(), []int{f.Rand.IntN(len(phones))})
	}
}

func (f Forger) forgeCut() (game.UnsignedMessage, bool) {
	return forgeForOne(f, f.listByBallot(dealing.KindShuffle), func(shuffle *game.Message) (game.UnsignedMessage, bool) {
		return f.newBuilder().BuildCut(shuffle.ID, fmt.Sprint(11111111*(1+f.Rand.IntN(2)))), true
	})
}

// forgeAnnotation passes over any ticket, and may close or cancel the round.
func (f Forger) forgeAnnotation(deal *dealing.Deal) game.UnsignedMessage {
	index, body := f.Rand.IntN(3), Annotation{PassOvers: []PassOver{{TicketIndex: f.Rand.IntN(max(1, deal.CountItems()))}}}
	if index == closingIndex && f.flipCoin() {
		body.CancelReason = "forged"
	}
	return f.round().buildAnnotation(deal, index, body)
}
