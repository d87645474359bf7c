package gametest

import (
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A CharterFixture holds a charter whose game settings are the input under test.
type CharterFixture[S any] struct {
	game.Charter
	Values S // encoded as the charter's Settings, unless those are set
	Games  game.Catalog
}

// Validate implements [Validator].
func (f *CharterFixture[S]) Validate() error {
	if f.Settings == nil {
		f.Settings = wire.Encode(f.Values)
	}
	_, err := game.NewTable(must.Get(f.Sign(DeriveSecret(0))), f.Games)
	return err
}
