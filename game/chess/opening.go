package chess

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/game/witness"
)

// Each player commits to a seed, and reveals it once it has the other's Commit.
// The two seeds give the game's id and the colours. White signs the Opening,
// and Black's signature on it is turn 0, which the witnesses countersign.

// An Opening is what both players sign before the first move.
type Opening struct {
	Game        game.Hash     `cbor:"1,keyasint"`
	Players     [2]Party      `cbor:"2,keyasint"` // by colour
	MoveTimeout time.Duration `cbor:"3,keyasint"`
	Witnesses   []game.SeatID `cbor:"4,keyasint"`
}

// A Party is a player, and the hashes of the two pre-images by which it can
// concede or make an irrevocable draw offer.
type Party struct {
	Seat    game.SeatID `cbor:"1,keyasint"`
	Concede game.Hash   `cbor:"2,keyasint"`
	Draw    game.Hash   `cbor:"3,keyasint"`
}

func (o *Opening) colourOf(id game.SeatID) board.Colour {
	if id == o.Players[board.White].Seat {
		return board.White
	}
	return board.Black
}

func (o *Opening) winFor(id game.SeatID) pgn.Result { return pgn.WinFor(o.colourOf(id)) }

// A secret is one of the three values that a player commits to.
type secret uint32

const (
	seedSecret secret = iota
	concedeSecret
	drawSecret
)

// computeCommitment returns author's commitment to value as secret s. It is
// bound to the roster, the game number, s and author.
func (r *round) computeCommitment(s secret, author game.SeatID, value []byte) game.Hash {
	scope := r.table.Scope()
	return wire.HashWithDomain("chess/lock", scope[:], wire.Encode(r.number), wire.Encode(s), author[:], value)
}

func (r *round) deriveSecret(context *game.PlayerContext, s secret) []byte {
	value := context.Secret.DeriveKey("chess", r.computeCommitment(s, game.SeatID{}, nil))
	return value[:]
}

type commit struct {
	*game.Message
	commitments [3]game.Hash // by secret
}

func (r *round) makeCommit(context *game.PlayerContext) game.UnsignedMessage {
	var commitments [3]game.Hash
	for s := range secret(len(commitments)) {
		commitments[s] = r.computeCommitment(s, r.table.Seats()[context.Seat].ID, r.deriveSecret(context, s))
	}
	return game.UnsignedMessage{StepID: r.step(KindCommit, 0), Body: wire.Encode(commitments)}
}

func (r *round) validateCommit(m *game.Message, seat int) (func(), error) {
	if err := cmp.Or(m.CheckStep(r.step(KindCommit, 0)), m.CheckRefCount(0)); err != nil {
		return nil, err
	}
	commitments, err := wire.Decode[[3]game.Hash](m.Body)
	if err != nil {
		return nil, err
	}
	return func() {
		r.commits[m.ID] = &commit{m, commitments}
		r.side(seat).commit = r.commits[m.ID]
	}, nil
}

// A Reveal references the author's Commit, and then the opponent's.

func (r *round) makeReveal(context *game.PlayerContext) game.UnsignedMessage {
	refs := []game.Hash{r.side(context.Seat).commit.ID, r.side(r.opponent(context.Seat)).commit.ID}
	return game.UnsignedMessage{StepID: r.step(KindReveal, 0), Refs: refs, Body: r.deriveSecret(context, seedSecret)}
}

func (r *round) validateReveal(m *game.Message, seat int) (func(), error) {
	if err := cmp.Or(m.CheckStep(r.step(KindReveal, 0)), m.CheckRefCount(2)); err != nil {
		return nil, err
	}
	if other := r.commits[m.Refs[1]]; other == nil || other.Author == m.Author {
		return nil, fmt.Errorf("second ref %.8s is not the opponent's Commit", m.Refs[1])
	}
	return func() {
		r.reveals[m.ID] = m
		r.side(seat).reveal = m
	}, r.checkSecret(m, seedSecret)
}

// checkSecret returns an error unless m's body is secret s of its first ref,
// which must be the author's Commit.
func (r *round) checkSecret(m *game.Message, s secret) error {
	switch c := r.commits[m.Refs[0]]; {
	case c == nil || c.Author != m.Author:
		return fmt.Errorf("first ref %.8s is not the author's Commit", m.Refs[0])
	case c.commitments[s] != r.computeCommitment(s, m.Author, m.Body):
		return fmt.Errorf("body does not open commitment %d of the author's Commit", s)
	}
	return m.CheckBodySize(len(game.Hash{}))
}

// deriveOpening returns the opening that the Reveals a and b determine, in
// either order, or nil if they do not reference the same Commits.
func (r *round) deriveOpening(a, b *game.Message) *Opening {
	if a == nil || b == nil || !slices.Equal(a.Refs, []game.Hash{b.Refs[1], b.Refs[0]}) {
		return nil
	}
	if r.seatOf(a.Author) != 0 {
		a, b = b, a
	}
	o := &Opening{Game: wire.HashWithDomain("chess/game", a.ID[:], b.ID[:]), MoveTimeout: r.settings.MoveTimeout, Witnesses: r.tracker.Verifier().Witnesses}
	for i, reveal := range []*game.Message{a, b} {
		commitments := r.commits[reveal.Refs[0]].commitments
		o.Players[(i+int(o.Game[0]))%2] = Party{reveal.Author, commitments[concedeSecret], commitments[drawSecret]}
	}
	return o
}

// makeOpening returns a player's Opening, once that is due. White's references the
// Reveals, and Black's references White's.
func (r *round) makeOpening(seat int) (game.UnsignedMessage, bool) {
	own, other := r.side(seat), r.side(r.opponent(seat))
	o := r.deriveOpening(own.reveal, other.reveal)
	if o == nil {
		return game.UnsignedMessage{}, false
	}
	message := game.UnsignedMessage{StepID: r.step(KindOpening, 0), Refs: []game.Hash{own.reveal.ID, other.reveal.ID}, Body: wire.Encode(o)}
	if o.colourOf(own.reveal.Author) == board.Black {
		if other.opening == nil || !bytes.Equal(other.opening.Body, message.Body) {
			return message, false
		}
		message.Refs = []game.Hash{other.opening.ID}
	}
	return message, true
}

func (r *round) validateOpening(m *game.Message, seat int) (func(), error) {
	var o *Opening
	signer := board.White
	switch len(m.Refs) {
	case 1:
		o, signer = r.whiteOpenings[m.Refs[0]], board.Black
	case 2:
		o = r.deriveOpening(r.reveals[m.Refs[0]], r.reveals[m.Refs[1]])
	}
	if err := m.CheckStep(r.step(KindOpening, 0)); err != nil {
		return nil, err
	}
	switch {
	case o == nil:
		return nil, fmt.Errorf("refs are %.8s, expected White's Opening or two Reveals of the same Commits", m.Refs)
	case o.Players[signer].Seat != m.Author:
		return nil, fmt.Errorf("author is %v, expected %v for these refs", signer.Other(), signer)
	case !bytes.Equal(m.Body, wire.Encode(o)):
		return nil, fmt.Errorf("terms are not those of the charter and the seeds, which give game ID %.8s", o.Game)
	}
	return func() {
		s := r.side(seat)
		s.opening, s.terms = m, o
		if signer == board.White {
			r.whiteOpenings[m.ID] = o
			return
		}
		t := &turn{Message: m, terms: o, position: board.Start()}
		r.tracker.RecordTurn(witness.Turn{}, m)
		r.addTurn(t, seat)
	}, nil
}
