package chess

import (
	"cmp"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// A Preimage message reveals a pre-image to the opponent, at any time. It does
// not end the game: the opponent redeems it in a turn, so that it cannot race
// with a move.

func (r *round) makePreimage(context *game.PlayerContext, s secret) game.UnsignedMessage {
	return game.UnsignedMessage{StepID: r.step(KindPreimage, int(s)), Refs: []game.Hash{r.side(context.Seat).commit.ID}, Body: r.deriveSecret(context, s)}
}

func (r *round) validatePreimage(m *game.Message, seat int) (func(), error) {
	s := secret(m.Index)
	if s != concedeSecret && s != drawSecret {
		return nil, fmt.Errorf("index is %d, expected %d (concession) or %d (draw)", s, concedeSecret, drawSecret)
	}
	if err := cmp.Or(m.CheckStep(r.step(KindPreimage, int(s))), m.CheckRefCount(1)); err != nil {
		return nil, err
	}
	if err := r.checkSecret(m, s); err != nil {
		return nil, err
	}
	return func() {
		r.side(seat).preimages[s] = m.Body
		r.events = append(r.events, Revealed{r.number, r.nick(m.Author), s == concedeSecret})
	}, nil
}
