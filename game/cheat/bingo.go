package cheat

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The ways to cheat at bingo.
const (
	Ticket  Kind = "ticket"
	Shuffle Kind = "shuffle"
	Winner  Kind = "winner"
	Key     Kind = "key"
	Share   Kind = "share"
	Quit    Kind = "quit"
)

var bingoTamperFuncs = map[Kind]tamperFunc{
	Ticket:     commitInvalidTicket,
	Shuffle:    skipShuffle,
	Winner:     claimAllPrizes,
	Key:        corruptKeyShares,
	Share:      forgeDecryptionShare,
	Equivocate: commitTwice,
	Silent:     dropMessage,
	Quit:       quitMidRound,
}

func (c *cheater) settings() bingo.Settings { return c.table.Rules().(*bingo.Game).Settings() }

// commitInvalidTicket commits to a ticket that is short or repeats a number, and opens it.
func commitInvalidTicket(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	numbers := c.settings().Format.Generate(c.seed.DeriveKey("cheat/ticket", game.Hash{}), 1)[0]
	if c.deriveRandom("short", message.Round)%2 == 0 {
		numbers = numbers[:len(numbers)/2]
	} else {
		numbers = slices.Repeat([]int{slices.Max(numbers)}, len(numbers))
	}
	opening := dealing.Decommitment{Items: []dealing.Opaque{wire.Encode(bingo.OwnedTicket{Numbers: numbers})}}
	if message.Kind == dealing.KindSeal {
		return editBody(message, dealing.KindSeal, func(o *dealing.Decommitment) { *o = opening })
	}
	return editBody(message, dealing.KindCommit, func(commit *dealing.Commit) {
		commit.Commitment, commit.ItemCount = opening.Hash(bingo.DomainPrefix, message.Refs[0], c.table.Seats()[c.seat].ID), 1
	})
}

// skipShuffle passes on the deck in its public order, with the honest shuffle's proof.
func skipShuffle(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	return editBody(message, dealing.KindShuffle, func(s *dealing.Shuffle) {
		if stacked, err := deck.New(c.settings().Format.Deck); err == nil {
			s.Cards = stacked.Bytes()
		}
	})
}

// claimAllPrizes claims every prize for its own ticket, a ball before anyone won it.
func claimAllPrizes(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if message.Kind == bingo.KindWinner {
		v := c.table.BuildReport(int(message.Round)).(*bingo.Verdict)
		own := slices.IndexFunc(v.Tickets, func(t bingo.Ticket) bool { return t.Seat == c.table.Seats()[c.seat].Nick })
		claim := make(bingo.Claim, max(1, len(v.Prizes)))
		for i, prize := range v.Prizes {
			claim[i] = bingo.Win{Ball: prize.Ball - 1, Tickets: []int{own}}
		}
		message.Body = claim.Body()
	}
	return []game.UnsignedMessage{message}
}

// corruptKeyShares corrupts every share in its dealing but the one for itself, if it
// can tell which that is. Only their recipients can see it.
func corruptKeyShares(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	return editBody(message, dealing.KindCommit, func(commit *dealing.Commit) {
		shares := commit.Dealing.Shares
		for i := range shares {
			if i != c.seat || len(shares) != len(c.table.Seats()) || len(shares) == 1 {
				shares[i][0] ^= 1
			}
		}
	})
}

// forgeDecryptionShare sends some other point as its decryption, with the valid share's
// proof. If no Share was due from it all round, it sends one in place of its Winner.
func forgeDecryptionShare(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	point := c.seed.ShareKey().Public()
	switch {
	case message.Kind == bingo.KindShare:
		c.counts[message.Round]++
		message.Body = slices.Concat(point[:], message.Body[len(point):])
	case message.Kind == bingo.KindWinner && c.counts[message.Round] == 0:
		step := game.StepID{Round: message.Round, Ballot: message.Ballot, Kind: bingo.KindShare}
		return []game.UnsignedMessage{{StepID: step, Refs: message.Refs[:1], Body: point[:]}}
	}
	return []game.UnsignedMessage{message}
}

// commitTwice commits to two sets of tickets, to open the better one.
func commitTwice(_ *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if message.Kind != dealing.KindCommit {
		return []game.UnsignedMessage{message}
	}
	return append(editBody(message, dealing.KindCommit, func(commit *dealing.Commit) { commit.Commitment[0] ^= 1 }), message)
}

// quitMidRound plays the deal and a few balls, and then sends nothing for the round.
func quitMidRound(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if message.Kind == bingo.KindShare {
		c.counts[message.Round]++
	}
	shareLimit := c.deriveRandom("quit", message.Round) % uint64(max(1, c.settings().Format.Deck/8))
	if message.Kind == bingo.KindWinner || uint64(c.counts[message.Round]) > shareLimit {
		return nil
	}
	return []game.UnsignedMessage{message}
}
