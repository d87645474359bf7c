package witness

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The kinds are the last two, so that a game numbers its own as usual.
const (
	KindDemand  game.Kind = 254
	KindReceipt game.Kind = 255
)

// AddKinds returns a game's message kinds together with this package's.
func AddKinds(kinds map[game.Kind]game.KindSpec) map[game.Kind]game.KindSpec {
	all := maps.Clone(kinds)
	all[KindDemand] = game.KindSpec{Name: "Demand", ViolationKind: game.ProtocolViolation}
	all[KindReceipt] = game.KindSpec{Name: "Receipt", ViolationKind: game.ProtocolViolation}
	return all
}

// OwnsKind reports whether a [ReceiptTracker] validates messages of kind k.
func OwnsKind(k game.Kind) bool { return k == KindDemand || k == KindReceipt }

// A Turn is an index in one of a round's channels. A channel's first turn has no
// predecessor, and so cannot be late.
type Turn struct{ Channel, Index uint32 }

// TurnOf returns the turn that a receipt or a Demand is about.
func TurnOf(m *game.Message) Turn { return Turn{m.Ballot, m.Index} }

func (t Turn) next() Turn { return Turn{t.Channel, t.Index + 1} }

// An attestationKind is what a Demand or a receipt states about a turn.
type attestationKind uint8

const (
	attestDemand attestationKind = iota
	attestSeen
	attestLate
	attestationKindCount
)

// newMessage returns the unsigned attestation for turn t. ref is the ID of the
// turn's message for Seen, and of the previous turn's message otherwise.
func (kind attestationKind) newMessage(round uint32, t Turn, ref game.Hash) game.UnsignedMessage {
	message := game.UnsignedMessage{Round: round, Ballot: t.Channel, Kind: KindDemand, Index: t.Index, Refs: []game.Hash{ref}}
	if kind != attestDemand {
		message.Kind, message.Body = KindReceipt, wire.Encode(kind)
	}
	return message
}

// checkMessage returns an error unless m equals the result of newDraft. An
// attestation has exactly one encoding.
func (kind attestationKind) checkMessage(m *game.Message, round uint32, t Turn, ref game.Hash) error {
	message := kind.newMessage(round, t, ref)
	switch {
	case !slices.Equal(m.Refs, message.Refs):
		return fmt.Errorf("refs are %.8s, expected %.8s", m.Refs, message.Refs)
	case !bytes.Equal(m.Body, message.Body):
		return fmt.Errorf("body is 0x%.8x, expected 0x%x", m.Body, message.Body)
	}
	return m.CheckStep(message.StepID)
}

// classifyAttestation returns the only kind of attestation that m can be. It
// does not validate m.
func classifyAttestation(m *game.Message) attestationKind {
	switch {
	case m.Kind == KindDemand:
		return attestDemand
	case bytes.Equal(m.Body, wire.Encode(attestLate)):
		return attestLate
	default:
		return attestSeen
	}
}

// DescribeMessage describes a valid receipt or Demand. turnName is the game's
// name for TurnOf(m), such as "the answer to bet 3".
func DescribeMessage(m *game.Message, turnName string) string {
	return [attestationKindCount]string{attestDemand: "has waited past the limit for ", attestSeen: "has seen ", attestLate: "certifies that time ran out for "}[classifyAttestation(m)] + turnName
}

// NewLateReceipt returns a Late receipt for turn t, which follows the message
// previousID. It is for cheats and tests: an honest witness is a [NewPlayer].
func NewLateReceipt(round uint32, t Turn, previousID game.Hash) game.UnsignedMessage {
	return attestLate.newMessage(round, t, previousID)
}
