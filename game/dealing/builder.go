package dealing

import "github.com/tombola-p2p/tombola/game"

// A Builder builds the messages of one seat. It does not check that a message
// is due or permitted: a [Player] decides that, and a simulated cheat does not.
// Each ID that its methods take must be that of a valid message of the round.
type Builder struct {
	round  *Round
	seat   int
	secret game.Secret
}

// NewBuilder returns the builder for a seat.
func (r *Round) NewBuilder(seat int, secret game.Secret) Builder { return Builder{r, seat, secret} }
