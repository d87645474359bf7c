package dice

import (
	"cmp"
	"fmt"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Bank's body is a [signidice.Proof] for the table's id.

var bankStep = game.StepID{Round: round, Kind: KindBank}

// keyOperations are the two slow operations on a house's key. Tests cache their
// results.
type keyOperations struct {
	generateKey func(seed [32]byte) *signidice.PrivateKey
	verifyProof func(proof *signidice.Proof, tableID [32]byte) (*signidice.PublicKey, error)
}

// DeriveHouseKey returns the key that a seat has at a table, if it is the house.
func DeriveHouseKey(seat game.Secret, tableID game.Hash) *signidice.PrivateKey {
	return keyOperations{generateKey: signidice.NewKey}.deriveHouseKey(seat, tableID)
}

func (o keyOperations) deriveHouseKey(seat game.Secret, tableID game.Hash) *signidice.PrivateKey {
	return o.generateKey(seat.DeriveKey("dice/key", tableID))
}

func (g *Game) validateBank(m *game.Message) (func(), error) {
	if err := cmp.Or(m.CheckStep(bankStep), m.CheckRefCount(0)); err != nil {
		return nil, err
	}
	if g.previous != nil {
		return nil, fmt.Errorf("roster has depth %d, expected 0: the key never changes", g.table.Depth())
	}
	proof, err := wire.Decode[signidice.Proof](m.Body)
	if err != nil {
		return nil, err
	}
	key, err := g.verifyProof(&proof, g.table.ID())
	if err != nil {
		return nil, err
	}
	return func() {
		g.banks = append(g.banks, &opening{id: m.ID, key: key})
		if len(g.banks) == 1 {
			g.events = append(g.events, Began{round, g.nick(g.houseSeat()), g.table.Nicks(g.table.WitnessSeats()), g.settings})
		}
	}, nil
}
