package chess

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// A Settlement is a settlement file that has been checked.
type Settlement struct {
	verdict  *Verdict
	table    *game.Table // it holds the opening, and no more than a forfeit needs
	messages []*game.Message
	signers  game.SeatSet // the players, and the witnesses who countersigned the ending
}

// IsSettlement reports whether start, a file's first bytes, has a settlement's PEM header.
func IsSettlement(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("-----BEGIN "+settlementType))
}

// AuditSettlement recomputes a game's result from a settlement file alone. It
// proves that the players signed that result. Whether one of them also signed
// another can be detected only with a transcript: see [Settlement.CrossCheckTranscript]. The
// settlement is nil unless the result is complete.
func AuditSettlement(file []byte) (*Settlement, game.AuditResult) {
	s, err := readSettlement(file)
	if wire.IsUnsupported(err) {
		return nil, game.AuditResult{Status: game.AuditUnsupported, Reason: err.Error()}
	}
	if err != nil {
		return nil, game.AuditResult{Status: game.AuditCorrupt, Reason: err.Error()}
	}
	return s, game.AuditResult{Status: game.AuditComplete, Messages: len(s.messages), Protocol: s.table.Protocol(), Table: s.table, Reports: []game.Report{s.verdict}}
}

func readSettlement(file []byte) (*Settlement, error) {
	if len(file) > MaxSettlementBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB: at least %d bytes", MaxSettlementBytes>>20, len(file))
	}
	block, rest := pem.Decode(bytes.ReplaceAll(file, []byte("\r"), []byte("\n")))
	if block == nil || block.Type != settlementType || len(bytes.TrimSpace(rest)) > 0 {
		return nil, fmt.Errorf("the file is not one whole PEM block of type %q", settlementType)
	}
	raw, err := wire.Decode[settlementFile](block.Bytes)
	if raw.Version > settlementVersion {
		return nil, wire.Unsupportedf("format is %d, which needs a newer tombola", raw.Version)
	}
	switch {
	case err != nil:
		return nil, err
	case raw.Version < settlementVersion:
		return nil, fmt.Errorf("format is %d, expected %d", raw.Version, settlementVersion)
	case len(raw.Opening) == 0 || (len(raw.Evidence) == 0) == (len(raw.Breach) == 0):
		return nil, fmt.Errorf("found %d opening, %d evidence and %d breach messages, expected an opening and evidence or a breach", len(raw.Opening), len(raw.Evidence), len(raw.Breach))
	}
	var parts [5][]*game.Message
	for i, list := range [][][]byte{raw.Opening, raw.Evidence, raw.Late, raw.Seen, raw.Breach} {
		for _, encoded := range list {
			m, err := wire.ParseMessage(encoded)
			if wire.IsUnsupported(err) && len(parts[0]) > 0 {
				return nil, fmt.Errorf("a message's version differs from the charter's, in field %d", i+2)
			}
			if err != nil {
				return nil, err
			}
			parts[i] = append(parts[i], m)
		}
	}
	table, r, err := replayOpening(parts[0])
	if err != nil {
		return nil, fmt.Errorf("invalid opening: %w", err)
	}
	s := &Settlement{table: table, signers: r.players(), messages: slices.Concat(parts[:]...)}
	evidence, late, seen, breach := parts[1], parts[2], parts[3], parts[4]
	if len(breach) > 0 {
		err = s.verifyViolation(r, breach)
	} else {
		err = s.verifyEvidence(r, evidence, late, seen)
	}
	if err == nil && len(s.verdict.Convicted) > 0 && len(late)+len(seen) > 0 {
		err = fmt.Errorf("a forfeit needs no receipts, and the file has %d", len(late)+len(seen))
	}
	if err != nil {
		return nil, fmt.Errorf("invalid evidence: %w", err)
	}
	s.verdict.CardHolders = table.ListCardHolders()
	return s, nil
}

// newSequenceError returns the error for a message that is invalid after its predecessors.
func newSequenceError(m *game.Message) error {
	return fmt.Errorf("message %.8s at step %+v does not follow from those before it", m.ID, m.StepID)
}

// replayOpening validates a settlement's opening messages as a live table does.
func replayOpening(messages []*game.Message) (*game.Table, *round, error) {
	t, err := game.NewTable(messages[0], game.Catalog{Name: Open})
	if err != nil {
		return nil, nil, err
	}
	g, last := t.Rules().(*Game), messages[len(messages)-1]
	g.currentRound = max(1, int(last.Round))
	for _, m := range messages[1:] {
		if m.Kind == KindTurn || t.RestoreMessage(m) != game.Accepted || t.ConvictedSeats() != 0 {
			return nil, nil, newSequenceError(m)
		}
	}
	r := g.getOrAddRound(g.currentRound)
	if r.openingTurn == nil {
		return nil, nil, fmt.Errorf("game %d has no Opening by Black, expected both players' signatures", r.number)
	}
	return t, r, nil
}

// verifyViolation makes the table validate messages, which must convict exactly
// one player, and sets the verdict.
func (s *Settlement) verifyViolation(r *round, messages []*game.Message) error {
	r.currentRound = r.table.Charter().RoundCount // it may reference messages of any game
	for _, m := range messages {
		if s.table.RestoreMessage(m) != game.Accepted {
			return newSequenceError(m)
		}
	}
	if r.forfeitingSeats().Len() != 1 {
		return fmt.Errorf("the breach messages convict %d players, expected 1", r.forfeitingSeats().Len())
	}
	s.verdict = r.newForfeitVerdict(r.openingTurn.terms, nil, r.table.ListConvictions(r.forfeitingSeats())[0])
	return nil
}

// verifyEvidence verifies a sequence of turns or an equivocation, with its Late
// and Seen certificates, and sets the verdict.
func (s *Settlement) verifyEvidence(r *round, evidence, late, seen []*game.Message) error {
	for _, m := range evidence {
		if seat, seated := r.table.SeatOf(m.Author); !seated || !r.players().Has(seat) || int(m.Round) > r.number {
			return fmt.Errorf("message %.8s is from key %.4x in game %d, expected a player's by game %d", m.ID, m.Author, m.Round, r.number)
		}
	}
	if a, b := evidence[0], evidence[len(evidence)-1]; len(evidence) == 2 && a.Slot() == b.Slot() && a.ID != b.ID {
		// An honest key signs other things too, such as each transcript's manifest.
		if s.table.RestoreMessage(a) == game.Rejected || s.table.RestoreMessage(b) == game.Rejected {
			return fmt.Errorf("messages %.8s and %.8s are not both of this table", a.ID, b.ID)
		}
		s.verdict = r.newForfeitVerdict(r.openingTurn.terms, nil, game.Conviction{Nick: r.nick(a.Author), Violation: newEquivocationViolation(a, b)})
		return nil
	}
	last, invalid, err := r.replayTurns(evidence)
	if err != nil {
		return err
	}
	if m := evidence[len(evidence)-1]; invalid != nil {
		s.verdict = r.newForfeitVerdict(nil, last, game.Conviction{Nick: r.nick(m.Author), Violation: invalid.newViolation(m)})
		return nil
	}
	acknowledged, verifier := last.Action == Acknowledge, r.tracker.Verifier()
	if acknowledged {
		last = last.previous
	}
	s.verdict = r.newFinishedVerdict(last)
	if last.Action == Flag || len(late) > 0 {
		if err := verifier.VerifyLate(witness.Turn{Index: last.Index - 1}, last.Refs[0], late); err != nil {
			return err
		}
	}
	// Until it is final, its signer may have put another turn in that slot: even a
	// claim on time, since a player can hold a certificate and play on.
	needed := !acknowledged && len(verifier.Witnesses) > 0
	if needed || len(seen) > 0 {
		if err := verifier.VerifySeen(witness.Turn{Index: last.Index}, last.ID, seen); err != nil {
			return fmt.Errorf("the witnesses have not countersigned the last turn: %w", err)
		}
	}
	for _, m := range slices.Concat(late, seen) {
		s.signers |= game.NewSeatSet(r.seatOf(m.Author))
	}
	return nil
}

func newEquivocationViolation(a, b *game.Message) game.Violation {
	pair := []game.Hash{a.ID, b.ID}
	slices.SortFunc(pair, game.Hash.Compare)
	return game.Violation{Round: int(a.Round), Kind: game.Equivocation, Detail: "signed two different messages for one step", Evidence: pair}
}

// replayTurns verifies a sequence of turns, and returns the one that ends the
// game. If only the last message is invalid, it returns the turn before that,
// and the turnError.
func (r *round) replayTurns(turns []*game.Message) (last *turn, invalid *turnError, err error) {
	for _, m := range turns {
		if m.Scope != r.table.Scope() || int(m.Round) != r.number || m.Kind != KindTurn || len(m.Refs) == 0 {
			return nil, nil, fmt.Errorf("message %.8s is not a turn of game %d under roster %.8s", m.ID, r.number, r.table.Scope())
		}
	}
	last = r.openingTurn
	if turns[0].Refs[0] != last.ID {
		last, err = r.parseFirstTurn(turns[0])
		if err != nil {
			return nil, nil, err
		}
		turns = turns[1:]
	}
	hasFullHistory := last.position.HalfMoveClock() == 0 // no earlier position can come again
	for i, m := range turns {
		if m.Refs[0] != last.ID {
			return nil, nil, fmt.Errorf("turn %.8s references %.8s, expected the previous turn %.8s", m.ID, m.Refs[0], last.ID)
		}
		next, invalid := r.verifyNextTurn(last, m)
		if invalid != nil && i == len(turns)-1 && (hasFullHistory || !invalid.needsHistory) {
			return last, invalid, nil
		}
		if invalid != nil {
			return nil, nil, fmt.Errorf("the turns do not justify %s: %w", formatPly(m.Index), invalid.error)
		}
		last = next
	}
	if !last.isGameOver() {
		return nil, nil, fmt.Errorf("the turns do not end the game: the last is %s", formatPly(last.Index))
	}
	return last, nil, nil
}

// parseFirstTurn accepts the first turn of a sequence without its predecessor.
// That is safe only for a move, whose position the next turn countersigns. An
// ending with no predecessor could be signed for a ply that was never reached,
// and no transcript would convict it.
func (r *round) parseFirstTurn(m *game.Message) (*turn, error) {
	body, err := wire.Decode[Turn](m.Body)
	if err != nil {
		return nil, err
	}
	if body.Action != Move && body.Action != Offer {
		return nil, fmt.Errorf("the first turn has no predecessor and action %d, expected %d (move) or %d (offer)", body.Action, Move, Offer)
	}
	position, err := board.ParseFEN(body.FEN)
	if err != nil {
		return nil, err
	}
	terms, ply := r.openingTurn.terms, position.Ply()
	switch {
	case position.Ending() != "":
		return nil, fmt.Errorf("the first turn is not from the middle of a game: the position is %s", position.Ending())
	case body.Game != terms.Game:
		return nil, fmt.Errorf("the first turn has game id %.8s, expected %.8s", body.Game, terms.Game)
	case m.StepID != r.step(KindTurn, ply):
		return nil, fmt.Errorf("the first turn is not from the middle of this game: the step is %+v, and the position has ply %d", m.StepID, ply)
	case m.Author != terms.Players[(ply+1)%2].Seat:
		return nil, fmt.Errorf("the first turn is by %v, who does not play ply %d", terms.colourOf(m.Author), ply)
	}
	return &turn{Message: m, Turn: body, terms: terms, position: position}, nil
}
