package dealing

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The message kinds of a deal. Their numbers are part of the wire format. A
// game may use any other number from [wire.FirstGameKind].
const (
	KindBegin     = wire.FirstGameKind + 0
	KindPromise   = wire.FirstGameKind + 1
	KindCommit    = wire.FirstGameKind + 2
	KindComplaint = wire.FirstGameKind + 3
	KindShuffle   = wire.FirstGameKind + 4
	KindSeal      = wire.FirstGameKind + 5
	KindStart     = wire.FirstGameKind + 6
	KindAccept    = wire.FirstGameKind + 7
	KindLate      = wire.FirstGameKind + 11
	KindLeave     = wire.FirstGameKind + 12
	KindConfirm   = wire.FirstGameKind + 14
	KindCut       = wire.FirstGameKind + 17
)

// The violations of an invalid Commit or Complaint, and of an invalid Shuffle.
const (
	BadKey     game.ViolationKind = "key"
	BadShuffle game.ViolationKind = "shuffle"
)

// ListKinds returns a new map of this package's kinds in a protocol version, to
// which a game adds its own. sealViolation is the violation of an invalid Seal.
func ListKinds(protocol game.ProtocolVersion, sealViolation game.ViolationKind) map[game.Kind]game.KindSpec {
	kinds := map[game.Kind]game.KindSpec{
		KindBegin:     {Name: "Begin", ViolationKind: game.ProtocolViolation, NeedsReference: true},
		KindPromise:   {Name: "Promise", ViolationKind: game.ProtocolViolation},
		KindCommit:    {Name: "Commit", ViolationKind: BadKey},
		KindComplaint: {Name: "Complaint", ViolationKind: BadKey},
		KindShuffle:   {Name: "Shuffle", ViolationKind: BadShuffle, IsBatched: true},
		KindSeal:      {Name: "Seal", ViolationKind: sealViolation},
		KindStart:     {Name: "Start", ViolationKind: game.ProtocolViolation},
		KindAccept:    {Name: "Accept", ViolationKind: game.ProtocolViolation, IsVote: true},
		KindLate:      {Name: "Late", ViolationKind: game.ProtocolViolation, NeedsReference: true},
		KindLeave:     {Name: "Leave", ViolationKind: game.ProtocolViolation},
	}
	if protocol != wire.Protocol1 {
		kinds[KindCut] = game.KindSpec{Name: "Cut", ViolationKind: game.ProtocolViolation}
		kinds[KindConfirm] = game.KindSpec{Name: "Confirm", ViolationKind: game.ProtocolViolation}
	}
	return kinds
}
