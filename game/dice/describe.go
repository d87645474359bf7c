package dice

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// DescribeMessage implements [game.Rules].
func (g *Game) DescribeMessage(m *game.Message) string {
	switch {
	case witness.OwnsKind(m.Kind):
		return witness.DescribeMessage(m, g.turnName(witness.TurnOf(m)))
	case m.Kind == KindBank:
		bank, _ := g.findOpening(m.ID) // validation has added it
		return fmt.Sprintf("opens the bank with key %x..., proved to be a permutation", bank.key.Modulus()[:8])
	case m.Kind == KindHandover:
		return g.describeHandover(m)
	case m.Kind == KindCall && len(m.Refs) > 0:
		return "pauses the betting for a change of seats"
	case m.Kind == KindCall && m.Index == lastCallIndex:
		return "makes the last call"
	case m.Kind == KindCall:
		return "calls the roll"
	case m.Kind == KindHere:
		return "is here"
	case m.Kind == KindOverdue:
		return "has waited past the deadline for " + g.turnName(turnForStep(m.StepID))
	case m.Kind == KindMove:
		return g.getOrAddChannel(int(m.Ballot)).describeMove(m)
	default:
		return g.getOrAddChannel(int(m.Ballot)).describeReply(m)
	}
}

func (g *Game) describeHandover(m *game.Message) string {
	text := "carries the balances over to the next roster"
	for _, channel := range g.suspendedChannels {
		if channel.suspensionID == m.ID {
			text += "; suspends the account of " + g.nick(channel.seat) + ", who is silent"
		}
	}
	return text
}

func (g *Game) turnName(t witness.Turn) string {
	channel := g.getOrAddChannel(int(t.Channel))
	earlierCount := uint32(channel.findAccount(g.selectOpening()).betCount)
	switch nick := g.nick(channel.seat); {
	case t.Index == 0:
		return "the house's Ready for " + nick
	case t.Index%2 == 1:
		return fmt.Sprintf("move %d of %s", earlierCount+(t.Index+1)/2, nick)
	default:
		return fmt.Sprintf("the answer to bet %d of %s", earlierCount+t.Index/2, nick)
	}
}

func (channel *playerChannel) describeMove(m *game.Message) string {
	if b := channel.bets[m.ID]; b != nil {
		return fmt.Sprintf("places bet %d: %d on %s", b.number(), b.Stake, b.Wager)
	}
	if channel.stays[m.ID] != nil {
		return "is ready for the change of seats"
	}
	if len(m.Refs) > 1 {
		return fmt.Sprintf("claims the largest prize for bet %d", channel.bets[m.Refs[0]].number())
	}
	return "leaves the table"
}

func (channel *playerChannel) describeReply(m *game.Message) string {
	nick := channel.nick(channel.seat)
	switch r := channel.replies[m.ID]; {
	case m.Index == 0:
		return "is ready for " + nick
	case r != nil:
		return fmt.Sprintf("answers bet %d of %s: %s, which pays %d", r.betCount, nick, r.result.Outcome, r.result.Payout)
	case channel.bets[m.Refs[0]] != nil:
		return fmt.Sprintf("answers bet %d of %s with a false signature", channel.bets[m.Refs[0]].number(), nick)
	case channel.endings[m.ID].kind == endedByStay:
		return "keeps the account of " + nick + " for the next roster"
	}
	if body, _ := wire.Decode[Close](m.Body); body.Absent { // validation has decoded it
		return "closes out " + nick + ", who is absent"
	}
	return "closes the account of " + nick
}
