package dealing

import "github.com/tombola-p2p/tombola/game"

// BuildComplaint publishes the key share that a Commit holds for the seat. Only
// that seat can decrypt the share, so only it can detect that it is invalid.
func (builder Builder) BuildComplaint(commitID game.Hash) game.UnsignedMessage {
	c := builder.round.commits[commitID]
	return game.UnsignedMessage{
		StepID: builder.round.newStepID(KindComplaint, c.begin.Number, c.seat), Refs: []game.Hash{c.id},
		Body: c.dealing.Complain(builder.secret.ShareKey(), c.begin.holders.Rank(builder.seat)),
	}
}

func (r *Round) validateComplaint(m *game.Message, seat int) (applyFunc, error) {
	c := lookupSingleRef(m.Refs, r.commits)
	if c == nil {
		return nil, newRefsError(m, "one Commit")
	}
	if err := m.CheckStep(r.newStepID(KindComplaint, c.begin.Number, c.seat)); err != nil {
		return nil, err
	}
	if err := c.begin.checkHolder(seat); err != nil {
		return nil, err
	}
	if err := c.dealing.VerifyComplaint(c.begin.holders.Rank(seat), m.Body); err != nil {
		return nil, err
	}
	return func(effects *Effects) {
		effects.Convict(c.seat, game.Violation{
			Round: int(r.config.RoundNumber), Kind: BadKey, Evidence: []game.Hash{m.ID, c.id},
			Detail: "dealt " + r.table.Seats()[seat].Nick + " a key share that does not fit its commitments",
		})
	}, nil
}
