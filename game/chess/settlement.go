package chess

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/wire"
)

const (
	settlementType    = "TOMBOLA SETTLEMENT"
	settlementVersion = 1
)

// ErrGameEvicted means that a settlement needs messages that are only in the stored log.
var ErrGameEvicted = errors.New("the game, or its evidence, is no longer in memory")

// A settlementFile is a settlement's contents, in CBOR, in one PEM block. It holds signed
// messages and nothing else: the result is computed, never stated.
type settlementFile struct {
	Version int `cbor:"1,keyasint"`
	// Opening runs from the charter to Black's signature and the witnesses'
	// receipts for that, so it ties each player's key to a card.
	Opening [][]byte `cbor:"2,keyasint"`
	// Evidence is a sequence of turns, or two messages in one slot.
	Evidence [][]byte `cbor:"3,keyasint,omitempty"`
	// Late is the certificate that a Flag relies on.
	Late [][]byte `cbor:"4,keyasint,omitempty"`
	// Seen is a majority's receipts for the turn that ends the game.
	Seen [][]byte `cbor:"5,keyasint,omitempty"`
	// Breach replaces Evidence for any other invalid message. That comes
	// last, after its dependencies.
	Breach [][]byte `cbor:"6,keyasint,omitempty"`
}

// exportSettlement returns the settlement file of game number, which has begun at
// t, the table of g.
func (g *Game) exportSettlement(t *game.Table, number int) ([]byte, error) {
	r, v := g.getOrAddRound(number), t.BuildReport(number).(*Verdict)
	if v.Status != game.Finished {
		return nil, fmt.Errorf("game %d has no result to settle: the verdict is %s", number, v.Summary())
	}
	if !r.isInMemory() {
		return nil, fmt.Errorf("game %d: %w", number, ErrGameEvicted)
	}
	if r.openingTurn == nil {
		return nil, fmt.Errorf("game %d was forfeited before its opening was signed, which only the transcript shows", number)
	}
	// Use the first proof that passes the audit, so that a loser's invalid message
	// after the end does not invalidate the proof of that end.
	opening := encodeMessages(r.collectDependencies()...)
	var err error
	for _, prove := range []func(*settlementFile) bool{r.proveInvalidTurn, r.proveEnding, r.proveViolation} {
		s := settlementFile{Version: settlementVersion, Opening: opening}
		if !prove(&s) {
			continue
		}
		var read *Settlement
		read, err = readSettlement(s.encodePEM())
		if err == nil && read.verdict.Result == v.Result {
			return s.encodePEM(), nil
		}
	}
	return nil, fmt.Errorf("only the transcript shows the result of game %d, since its settlement would be refused: %w", number, cmp.Or(err, errors.New("no proof gives the table's result")))
}

// isInMemory reports whether the table has the game, and the evidence for a
// forfeit. The evidence may be evicted with an earlier game, or be a
// settlement's message that [Settlement.CrossCheckTranscript] could not add.
func (r *round) isInMemory() bool {
	for _, c := range r.table.ListConvictions(r.forfeitingSeats()) {
		if slices.ContainsFunc(c.Evidence, func(id game.Hash) bool { return r.table.LookupMessage(id) == nil }) {
			return false
		}
	}
	return r.summary == nil && (r.openingTurn == nil || r.table.LookupMessage(r.openingTurn.ID) != nil)
}

func (s settlementFile) encodePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: settlementType, Bytes: wire.Encode(s)})
}

func encodeMessages(messages ...*game.Message) (all [][]byte) {
	for _, m := range messages {
		all = append(all, m.Bytes())
	}
	return all
}

// collectDependencies returns the charter, the roster, the signed and
// countersigned opening, the messages others, and all that they reference, in
// topological order.
func (r *round) collectDependencies(others ...game.Hash) (all []*game.Message) {
	listed := map[game.Hash]bool{}
	var visit func(...game.Hash)
	visit = func(ids ...game.Hash) {
		for _, id := range ids {
			// A second roster is in the set whatever it references.
			if m := r.table.LookupMessage(id); m != nil && !listed[id] {
				listed[id] = true
				visit(m.Refs...)
				all = append(all, m)
			}
		}
	}
	visit(r.table.ID(), r.table.Scope(), r.openingTurn.ID)
	for _, receipt := range r.tracker.SeenCertificate(r.openingTurn.ID) {
		visit(receipt.ID)
	}
	visit(others...)
	return all
}

// collectTurns returns t and up to back turns before it, in order. It omits the
// opening, which the file already has.
func (t *turn) collectTurns(back int) (messages []*game.Message) {
	for ; t.previous != nil && back >= 0; t, back = t.previous, back-1 {
		messages = append(messages, t.Message)
	}
	slices.Reverse(messages)
	return messages
}

// countTurnsBack returns the number of turns from t back to the move that led to
// the position plies plies before t's.
func (t *turn) countTurnsBack(plies int) (back int) {
	for ply := t.position.Ply() - plies; t.previous != nil && (int(t.Index) > ply || (t.Action != Move && t.Action != Offer)); t = t.previous {
		back++
	}
	return back
}

// proveEnding adds the evidence of the game's ending to s, and reports whether a turn has ended it.
func (r *round) proveEnding(s *settlementFile) bool {
	last, back := r.findFinalTurn(), 1
	if last == nil {
		return false
	}
	switch board.Ending(last.outcome.reason) {
	case board.Threefold:
		back = last.countTurnsBack(last.position.PliesSinceRepetition(3))
	case board.Fivefold:
		back = last.countTurnsBack(last.position.PliesSinceRepetition(5))
	}
	s.Evidence, s.Seen = encodeMessages(last.collectTurns(back)...), encodeMessages(r.tracker.SeenCertificate(last.ID)...)
	if last.Action == Flag {
		s.Late = encodeMessages(r.tracker.LateCertificate(last.previous.ID)...)
	}
	if answer := r.side(r.seatOf(last.toMove())).last; s.Seen == nil && answer != nil && answer.previous == last {
		s.Evidence = append(s.Evidence, answer.Bytes())
	}
	return true
}

// proveViolation adds the evidence of any conviction to s, and reports whether a
// player is convicted.
func (r *round) proveViolation(s *settlementFile) bool {
	if r.forfeitingSeats() == 0 {
		return false
	}
	s.Breach = encodeMessages(r.collectDependencies(r.table.ListConvictions(r.forfeitingSeats())[0].Evidence...)[len(s.Opening):]...)
	return true
}

// proveInvalidTurn adds to s the evidence of an equivocation, or of a turn that
// its predecessors show to be invalid. It reports whether a player is convicted
// of either.
func (r *round) proveInvalidTurn(s *settlementFile) bool {
	if r.forfeitingSeats() == 0 {
		return false
	}
	c := r.table.ListConvictions(r.forfeitingSeats())[0]
	m := r.table.LookupMessage(c.Evidence[0])
	if c.Kind == game.Equivocation && len(c.Evidence) == 2 { // a false Depart is the only evidence of itself
		s.Evidence = encodeMessages(m, r.table.LookupMessage(c.Evidence[1]))
		return true
	}
	if m.Kind != KindTurn || int(m.Round) != r.number || len(m.Refs) == 0 || r.turns[m.Refs[0]] == nil {
		return false
	}
	before := r.turns[m.Refs[0]]
	_, invalid := r.verifyNextTurn(before, m)
	if invalid == nil {
		return false
	}
	back := before.countTurnsBack(0)
	if invalid.needsHistory || before.isGameOver() {
		back = before.countTurnsBack(before.position.HalfMoveClock())
	}
	s.Evidence = encodeMessages(append(before.collectTurns(back), m)...)
	return true
}
