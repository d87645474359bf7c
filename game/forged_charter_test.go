package game_test

import (
	"crypto/ed25519"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/gametest"
	"github.com/tombola-p2p/tombola/game/wire"
)

// permissiveRules accept every empty message of one kind in any round, so that only
// the table's own guards reject.
type permissiveRules struct{ game.Rules }

func (permissiveRules) LastRound() int                       { return wire.MaxRounds }
func (permissiveRules) DescribeMessage(*game.Message) string { return "" }
func (permissiveRules) ValidateMessage(m *game.Message, _ int) (game.ApplyFunc, error) {
	return func() game.Effects { return game.Effects{} }, m.CheckBodySize(0)
}

func (permissiveRules) ListKinds() map[game.Kind]game.KindSpec {
	return map[game.Kind]game.KindSpec{wire.FirstGameKind: {Name: "Move", ViolationKind: game.ProtocolViolation}}
}

var permissiveGames = game.Catalog{"permissive": func(t *game.TableView) (game.Rules, error) {
	if len(t.Charter().Settings) > 0 {
		return permissiveRules{}, errors.New("the game has no settings")
	}
	return permissiveRules{}, nil
}}

func newPermissiveCharter(seatCount, witnessCount int) game.Charter {
	charter := gametest.NewCharter("permissive", nil, seatCount, witnessCount)
	charter.Protocol = wire.CurrentProtocol
	return charter
}

// An envelopeFixture's input is the bytes of a signed message.
type envelopeFixture struct{ encoded []byte }

func (f *envelopeFixture) Validate() error {
	_, err := wire.ParseMessage(f.encoded)
	return err
}

func (f *envelopeFixture) signMessage(d game.UnsignedMessage) {
	f.encoded = game.Secret{}.Sign(game.Hash{}, d).Bytes()
}

// setByte changes one byte of the header, and signs the message with a new key.
func (f *envelopeFixture) setByte(offset int, value byte) {
	const authorOffset = 33
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	f.encoded[offset] = value
	copy(f.encoded[authorOffset:], key.Public().(ed25519.PublicKey))
	id := wire.ComputeMessageID(f.encoded)
	copy(f.encoded[len(f.encoded)-ed25519.SignatureSize:], ed25519.Sign(key, id[:]))
}

func TestForgedEnvelope(t *testing.T) {
	type fixture = *envelopeFixture
	const versionOffset, roundOffset, refCountOffset = 0, 65, 78
	gametest.Run(t, func(*testing.T) fixture {
		f := &envelopeFixture{}
		f.signMessage(game.UnsignedMessage{})
		return f
	}, []gametest.Case[fixture]{
		{"other round, signed", "", func(f fixture) { f.setByte(roundOffset, 1) }},
		{"other round, not signed", "the signature of message", func(f fixture) { f.encoded[roundOffset] = 1 }},
		{"other version", "format 2", func(f fixture) { f.setByte(versionOffset, 2) }},
		{"truncated header", "is truncated", func(f fixture) { f.encoded = f.encoded[:len(f.encoded)-1] }},
		{"truncated refs", "is truncated", func(f fixture) { f.setByte(refCountOffset, 1) }},
		{"refs above limit", "refs; the limit is", func(f fixture) { f.signMessage(game.UnsignedMessage{Refs: make([]game.Hash, wire.MaxRefs+1)}) }},
		{"size above limit", "bytes; the limit is", func(f fixture) { f.signMessage(game.UnsignedMessage{Body: make([]byte, wire.MaxMessageBytes)}) }},
	})
}

// A charterFixture's input is a charter, signed without validation.
type charterFixture struct {
	game.Charter
	game.UnsignedMessage // its Body replaces the charter, if set
	scope                game.Hash
}

func (f *charterFixture) Validate() error {
	if f.Body == nil {
		f.Body = wire.EncodeCharter(f.Charter)
	}
	_, err := game.NewTable(game.Secret{}.Sign(f.scope, f.UnsignedMessage), permissiveGames)
	return err
}

func newCharterFixture(*testing.T) *charterFixture {
	return &charterFixture{Charter: newPermissiveCharter(2, 0), Kind: wire.KindCharter}
}

func TestForgedCharter(t *testing.T) {
	type fixture = *charterFixture
	longList := make([]identity.Fingerprint, wire.MaxListedCards+1)
	gametest.Run(t, newCharterFixture, []gametest.Case[fixture]{
		{"nonzero index", "not a charter", func(f fixture) { f.Index++ }},
		{"with a scope", "not a charter", func(f fixture) { f.scope[0]++ }},
		{"with a ref", "not a charter", func(f fixture) { f.Refs = []game.Hash{{}} }},
		{"body of another type", "invalid charter body", func(f fixture) { f.Body = wire.Encode(1) }},
		{"field of another type", "cannot decode the body", func(f fixture) { f.Body = wire.Encode(map[int]string{4: "two"}) }},
		{"non-canonical body", "canonical", func(f fixture) { f.Body = gametest.PadEncoding(wire.EncodeCharter(f.Charter)) }},
		{"later protocol", "upgrade tombola", func(f fixture) { f.Protocol++ }},
		{"unknown game", `"poker"`, func(f fixture) { f.Game = "poker" }},
		{"invalid settings", "no settings", func(f fixture) { f.Settings = []byte{1} }},
		{"no seat", "seats, not 0", func(f fixture) { f.SeatCount = 0 }},
		{"seats above limit", "seats, not 65", func(f fixture) { f.SeatCount = wire.MaxSeats + 1 }},
		{"negative witness count", "witnesses, not -1", func(f fixture) { f.WitnessCount = -1 }},
		{"witnesses only", "witnesses, not 2", func(f fixture) { f.WitnessCount = 2 }},
		{"no round", "rounds, not 0", func(f fixture) { f.RoundCount = 0 }},
		{"rounds above limit", "rounds, not 10001", func(f fixture) { f.RoundCount = wire.MaxRounds + 1 }},
		{"deadline below limit", "the deadline must be", func(f fixture) { f.MessageTimeout = wire.MinMessageTimeout - 1 }},
		{"deadline above limit", "the deadline must be", func(f fixture) { f.MessageTimeout, f.CallerTimeout = wire.MaxMessageTimeout+1, wire.MaxCallerTimeout }},
		{"pause below deadline", "the longest pause must be", func(f fixture) { f.CallerTimeout = f.MessageTimeout - 1 }},
		{"pause above limit", "the longest pause must be", func(f fixture) { f.CallerTimeout = wire.MaxCallerTimeout + 1 }},
		{"empty caller allowlist", "whitelist of callers is empty", func(f fixture) { f.Callers = nil }},
		{"caller allowlist above limit", "4096 cards at most", func(f fixture) { f.Callers = longList }},
		{"admission list above limit", "4096 cards at most", func(f fixture) { f.Admit = longList }},
		{"revocation list and no root", "no roots", func(f fixture) { f.CRLs = [][]byte{{1}} }},
		{"invalid root", "x509", func(f fixture) { f.Roots = [][]byte{{1}} }},
	})
}

func TestForgedTableName(t *testing.T) {
	type fixture = *charterFixture
	setName := func(name string) func(fixture) { return func(f fixture) { f.Name = name } }
	// These names are valid in protocol 2.
	protocol1Cases := []gametest.Case[fixture]{
		{"33 characters", "characters, limit is 32", setName(strings.Repeat("a", wire.MaxNameRunes+1))},
		{"no-break space", "may not contain", setName("a\u00a0b")},
		{"two spaces", "leading, trailing or repeated spaces", setName("a  b")},
		{"decomposed", "form C", setName("e\u0301")},
	}
	t.Run("protocol 1", func(t *testing.T) {
		gametest.Run(t, func(t *testing.T) fixture {
			f := newCharterFixture(t)
			f.Protocol = wire.Protocol1
			return f
		}, protocol1Cases)
	})
	t.Run("protocol 2", func(t *testing.T) {
		validCases := slices.Clone(protocol1Cases)
		for i := range validCases {
			validCases[i].ExpectedError = ""
		}
		gametest.Run(t, newCharterFixture, append(validCases, []gametest.Case[fixture]{
			{"empty", "the name is empty", setName("")},
			{"not UTF-8", "invalid UTF-8", setName("\xff")},
			{"bytes above limit", "129 bytes", setName(strings.Repeat("a", wire.MaxNameBytes+1))},
			{"control character", "may not contain", setName("a\x1b")},
		}...))
	})
}
