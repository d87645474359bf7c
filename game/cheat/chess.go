package cheat

import (
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

var chessTamperFuncs = map[Kind]tamperFunc{
	Kind(chess.Illegal): afterFirstMoves(reverseMove),
	Kind(chess.BadFEN):  afterFirstMoves(forgeFEN),
	Kind(chess.Replay):  afterFirstMoves(replaceGameID),
	Equivocate:          afterFirstMoves(equivocateTurn),
	Silent:              afterFirstMoves(dropMessage),
}

// afterFirstMoves delays tamper until each player has made a move. Before that there is
// no game to win.
func afterFirstMoves(tamper tamperFunc) tamperFunc {
	return func(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
		if message.Index < 3 {
			return []game.UnsignedMessage{message}
		}
		return tamper(c, message)
	}
}

// reverseMove plays its move backwards, from a square where it has no piece.
func reverseMove(_ *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	return editBody(message, chess.KindTurn, func(t *chess.Turn) {
		if t.Move != "" {
			t.Move = t.Move[2:4] + t.Move[:2]
		}
	})
}

// forgeFEN makes a legal move, and turns one of the opponent's pawns into a
// queen of its own.
func forgeFEN(_ *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	pawn, queen := "P", "q"
	if message.Index%2 == 1 {
		pawn, queen = "p", "Q"
	}
	return editBody(message, chess.KindTurn, func(t *chess.Turn) { t.FEN = strings.Replace(t.FEN, pawn, queen, 1) })
}

// replaceGameID signs a turn that has another game's id.
func replaceGameID(_ *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	return editBody(message, chess.KindTurn, func(t *chess.Turn) { t.Game = wire.HashWithDomain("another game", t.Game[:]) })
}

// equivocateTurn has a player make its move both with and without the offer of a
// draw, and a witness call a turn both seen and late.
func equivocateTurn(c *cheater, message game.UnsignedMessage) []game.UnsignedMessage {
	if message.Kind == witness.KindReceipt {
		if referenced := c.table.LookupMessage(message.Refs[0]); referenced.Index == message.Index && c.table.LookupMessage(referenced.Refs[0]).Index+1 == message.Index {
			return []game.UnsignedMessage{message, witness.NewLateReceipt(message.Round, witness.Turn{Index: message.Index}, referenced.Refs[0])}
		}
	}
	if message.Kind != chess.KindTurn {
		return []game.UnsignedMessage{message}
	}
	return append([]game.UnsignedMessage{message}, editBody(message, chess.KindTurn, func(t *chess.Turn) {
		t.Action = map[bool]chess.Action{false: chess.Offer, true: chess.Move}[t.Action == chess.Offer]
	})...)
}
