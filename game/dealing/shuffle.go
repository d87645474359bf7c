package dealing

import (
	"fmt"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Shuffle is the wire format of a [deck.Shuffled].
type Shuffle struct {
	Cards []byte `cbor:"1,keyasint"`
	Proof []byte `cbor:"2,keyasint"`
}

// A shuffle is the deck after turnCount Shuffles. The first references every
// Commit and each later one its predecessor, so the last one's ID fixes the deal.
type shuffle struct {
	id        game.Hash
	begin     *begin
	commits   []*commit
	key       *deck.Key
	deck      *deck.Deck
	turnCount int
	deal      *Deal // set on the last, or on the Cut that follows it
}

// findCommit returns the Commit of one of the ballot's seats.
func (s *shuffle) findCommit(seat int) *commit { return s.commits[s.begin.Seats.Rank(seat)] }

// newUnshuffledDeck returns the public deck under the joint key of some Commits.
func (r *Round) newUnshuffledDeck(commitIDs []game.Hash) (*shuffle, error) {
	commits, _ := partitionRefs(commitIDs, r.commits)
	dealings := make([]*deck.CheckedDealing, len(commits))
	for i, c := range commits {
		dealings[i] = c.dealing
	}
	public, err := deck.New(r.config.DeckSize)
	return &shuffle{begin: commits[0].begin, commits: commits, key: deck.JointKey(dealings), deck: public}, err
}

// resolveShuffleInput returns the deck that refs identify: one Shuffle, or else Commits.
func (r *Round) resolveShuffleInput(refs []game.Hash) (*shuffle, error) {
	if input := lookupSingleRef(refs, r.shuffles); input != nil {
		return input, nil
	}
	return r.newUnshuffledDeck(refs)
}

// BuildShuffle returns the seat's Shuffle, and the deck that it produces. refs
// are the previous Shuffle or, for the first, the Commits in turn order.
func (builder Builder) BuildShuffle(refs []game.Hash) (game.UnsignedMessage, *deck.Deck, error) {
	r := builder.round
	input, err := r.resolveShuffleInput(refs)
	if err != nil {
		return game.UnsignedMessage{}, nil, err
	}
	b := input.begin
	shuffled, output := deck.Shuffle(builder.secret.DeriveKey("shuffle", b.id), r.DeriveBinding("shuffle", b.id, builder.seat), input.key, input.deck)
	return game.UnsignedMessage{StepID: r.newStepID(KindShuffle, b.Number, input.turnCount), Refs: refs, Body: wire.Encode(Shuffle(shuffled))}, output, nil
}

// validateShuffleInput validates the refs of a Shuffle, and returns the deck that it starts from.
func (r *Round) validateShuffleInput(m *game.Message) (*shuffle, error) {
	if lookupSingleRef(m.Refs, r.shuffles) == nil {
		if err := r.checkCommitRefs(m); err != nil {
			return nil, err
		}
	}
	return r.resolveShuffleInput(m.Refs)
}

// checkCommitRefs validates the refs of a first Shuffle.
func (r *Round) checkCommitRefs(m *game.Message) error {
	const expectedRefs = "the previous Shuffle, or the Commit of each seat of one deal in turn order"
	first := lookupFirstRef(m.Refs, r.commits)
	if first == nil || len(m.Refs) != len(first.begin.turnOrder) {
		return newRefsError(m, expectedRefs)
	}
	for turn, ref := range m.Refs {
		if c := r.commits[ref]; c == nil || c.begin != first.begin || c.begin.Seats.Rank(c.seat) != turn {
			return newRefsError(m, expectedRefs)
		}
	}
	return nil
}

func (r *Round) decodeShuffleStep(m *game.Message, b *begin, seat int) (deck.ShuffleStep, error) {
	body, err := wire.Decode[Shuffle](m.Body)
	return deck.ShuffleStep{Binding: r.DeriveBinding("shuffle", b.id, seat), Shuffled: deck.Shuffled(body)}, err
}

// verifyShuffle returns the deck that m produces from input, if its proof is valid.
func (r *Round) verifyShuffle(m *game.Message, seat int, input *shuffle) (*deck.Deck, error) {
	if output, isCached := r.shuffleProofs.Lookup(m, seat); isCached {
		return output, nil
	}
	step, err := r.decodeShuffleStep(m, input.begin, seat)
	if err != nil {
		return nil, err
	}
	return deck.Verify(step.Binding, input.key, input.deck, step.Shuffled)
}

func (r *Round) validateShuffle(m *game.Message, seat int) (applyFunc, error) {
	input, err := r.validateShuffleInput(m)
	if err != nil {
		return nil, err
	}
	b := input.begin
	if input.turnCount >= len(b.turnOrder) {
		return nil, fmt.Errorf("the deck already has all %d shuffles", len(b.turnOrder))
	}
	if err := m.CheckStep(r.newStepID(KindShuffle, b.Number, input.turnCount)); err != nil {
		return nil, err
	}
	if expected := b.turnOrder[input.turnCount]; seat != expected {
		return nil, fmt.Errorf("shuffle %d is the turn of seat %d, not seat %d", input.turnCount+1, expected+1, seat+1)
	}
	output, err := r.verifyShuffle(m, seat, input)
	if err != nil {
		return nil, err
	}
	return func(effects *Effects) {
		switch s := r.addShuffle(m.ID, input, output); {
		case s.turnCount < len(b.turnOrder):
		case b.CutMethod != CutByDice:
			r.addDeal(s, s.id, "")
		case s == b.lastShuffle && b == r.currentBegin() && r.isUndecided():
			effects.UncutDeckID = s.id
		}
	}, nil
}

// addShuffle extends the chain that ends in input.
func (r *Round) addShuffle(id game.Hash, input *shuffle, output *deck.Deck) *shuffle {
	b := input.begin
	s := &shuffle{id: id, begin: b, commits: input.commits, key: input.key, deck: output, turnCount: input.turnCount + 1}
	r.shuffles[id] = s
	if b.lastShuffle == nil || s.turnCount > b.lastShuffle.turnCount {
		b.lastShuffle = s
	}
	return s
}

// addDeal records that s ends a chain. deckID is that of its last Shuffle.
func (r *Round) addDeal(s *shuffle, deckID game.Hash, cutDigits string) {
	s.deal = &Deal{shuffle: s, deckID: deckID, cutDigits: cutDigits, domainPrefix: r.config.DomainPrefix, seals: make([]*seal, len(s.commits))}
	r.deals = insertSorted(r.deals, s.deal, (*Deal).compare)
}
