package game_test

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/wire"
)

// buildTranscript returns a transcript of the given wire messages. Its manifest
// lists them all, and the first is the charter.
func buildTranscript(wires ...[]byte) []byte {
	var ids []game.Hash
	for _, encoded := range wires {
		ids = append(ids, wire.ComputeMessageID(encoded))
	}
	tableID := ids[0]
	slices.SortFunc(ids, game.Hash.Compare)
	var joined []byte
	for _, id := range ids {
		joined = append(joined, id[:]...)
	}
	body := wire.Encode(map[int]any{1: tableID, 2: len(ids), 3: wire.HashWithDomain("manifest", joined)})
	manifest := openerSecret.Sign(tableID, game.UnsignedMessage{Kind: wire.KindVote + 1, Body: body})
	return encodeTranscript(append([][]byte{manifest.Bytes()}, wires...)...)
}

func encodeTranscript(wires ...[]byte) []byte {
	file := []byte("tombola transcript 1\n")
	for _, encoded := range wires {
		file = append(base64.StdEncoding.AppendEncode(file, encoded), '\n')
	}
	return append(file, "end\n"...)
}

// signCharter returns a charter whose game field is gameField, byte for byte.
func signCharter(gameField string) []byte {
	charter := newCharter(2)
	charter.Game, charter.Callers = gameField, listFingerprints("alice")
	return openerSecret.Sign(game.Hash{}, game.UnsignedMessage{Kind: wire.KindCharter, Body: wire.Encode(charter)}).Bytes()
}

func setVersion(encoded []byte, version byte) []byte { return append([]byte{version}, encoded[1:]...) }

func TestTranscriptOfUnknownVersionIsUnsupported(t *testing.T) {
	charter := signCharter("bingo, protocol 2")
	file := buildTranscript(charter)
	extendedCharter := openerSecret.Sign(game.Hash{}, game.UnsignedMessage{
		Kind: wire.KindCharter, Body: wire.Encode(map[int]any{2: "bingo, protocol 3", 99: true}),
	})
	replace := func(old, replacement string) []byte {
		return bytes.Replace(file, []byte(old), []byte(replacement), 1)
	}
	encode := base64.StdEncoding.EncodeToString
	for name, c := range map[string]struct {
		file   []byte
		status game.AuditStatus
		reason string
	}{
		"current version":        {file, game.AuditIncomplete, "had not ended"},
		"title version":          {replace("transcript 1", "transcript 2"), game.AuditUnsupported, `format "2"`},
		"charter protocol":       {buildTranscript(signCharter("bingo, protocol 3")), game.AuditUnsupported, `protocol "3"`},
		"charter with new field": {buildTranscript(extendedCharter.Bytes()), game.AuditUnsupported, `protocol "3"`},
		"game":                   {buildTranscript(signCharter("poker, protocol 2")), game.AuditUnsupported, `"poker"`},
		"one message's version":  {buildTranscript(charter, setVersion(charter, 2)), game.AuditUnsupported, "format 2"},
		"all messages' version":  {encodeTranscript(setVersion(charter, 2)), game.AuditUnsupported, "format 2"},
		"corrupted version byte": {replace(encode(charter), encode(setVersion(charter, 2))), game.AuditCorrupt, "manifest lists"},
		"corrupted title":        {replace("transcript 1\n", "transcript 1"), game.AuditCorrupt, "not a transcript"},
	} {
		result := auditTranscript(c.file)
		if result.Status != c.status || !strings.Contains(result.Reason, c.reason) || (result.Table != nil) != (c.status == game.AuditIncomplete) {
			t.Errorf("%s: status is %s (%s), expected %s (%s)", name, result.Status, result.Reason, c.status, c.reason)
		}
	}
}

func TestSettlementOfUnknownVersionIsUnsupported(t *testing.T) {
	block, _ := pem.Decode(must.Get(os.ReadFile(protocol1Directory + "/chess-drawn.settlement")))
	type settlement struct {
		Version  int      `cbor:"1,keyasint"`
		Opening  [][]byte `cbor:"2,keyasint"`
		Evidence [][]byte `cbor:"3,keyasint"`
		NewField bool     `cbor:"99,keyasint,omitempty"`
	}
	for name, c := range map[string]struct {
		edit   func(*settlement)
		status game.AuditStatus
	}{
		"current version":        {func(*settlement) {}, game.AuditComplete},
		"settlement version":     {func(s *settlement) { s.Version, s.NewField = 2, true }, game.AuditUnsupported},
		"charter protocol":       {func(s *settlement) { s.Opening[0] = signCharter("chess, protocol 3") }, game.AuditUnsupported},
		"charter version":        {func(s *settlement) { s.Opening[0][0] = 2 }, game.AuditUnsupported},
		"corrupted version byte": {func(s *settlement) { s.Evidence[0][0] = 2 }, game.AuditCorrupt},
	} {
		s := must.Get(wire.Decode[settlement](block.Bytes))
		c.edit(&s)
		_, result := chess.AuditSettlement(pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: wire.Encode(s)}))
		if result.Status != c.status {
			t.Errorf("%s: status is %s (%s), expected %s", name, result.Status, result.Reason, c.status)
		}
	}
}
