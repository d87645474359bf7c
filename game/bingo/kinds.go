package bingo

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// Bingo's message kinds, besides those of package dealing. Their numbers are
// part of the wire format.
const (
	KindCall   = wire.FirstGameKind + 8
	KindShare  = wire.FirstGameKind + 9
	KindWinner = wire.FirstGameKind + 10
	KindEnd    = wire.FirstGameKind + 13 // protocol 1 only

	KindKeyHandover = wire.FirstGameKind + 15
	KindGuestBackup = wire.FirstGameKind + 16
	KindKeyShare    = wire.FirstGameKind + 18
	KindAnnotation  = wire.FirstGameKind + 19
)

// Bingo's violations, besides those of package dealing.
const (
	BadTicket game.ViolationKind = "ticket"
	BadShare  game.ViolationKind = "share"
	BadWinner game.ViolationKind = "winner"
)

func listKinds(protocol game.ProtocolVersion) map[game.Kind]game.KindSpec {
	kinds := dealing.ListKinds(protocol, BadTicket)
	// A Call is batched so that it splits no batch of Shares.
	kinds[KindCall] = game.KindSpec{Name: "Call", ViolationKind: game.ProtocolViolation, IsDerived: true, IsBatched: true}
	kinds[KindShare] = game.KindSpec{Name: "Share", ViolationKind: BadShare, IsDerived: true, IsBatched: true}
	kinds[KindWinner] = game.KindSpec{Name: "Winner", ViolationKind: BadWinner}
	if protocol == wire.Protocol1 {
		kinds[KindEnd] = game.KindSpec{Name: "End", ViolationKind: game.ProtocolViolation}
	} else {
		kinds[KindKeyHandover] = game.KindSpec{Name: "KeyHandover", ViolationKind: game.ProtocolViolation}
		kinds[KindAnnotation] = game.KindSpec{Name: "Annotation", ViolationKind: game.ProtocolViolation}
		kinds[KindKeyShare] = game.KindSpec{Name: "KeyShare", ViolationKind: BadShare}
		kinds[KindGuestBackup] = game.KindSpec{Name: "GuestBackup", ViolationKind: game.ProtocolViolation, NeedsReference: true, PrecedesRoster: true}
	}
	return kinds
}
