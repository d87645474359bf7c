package node

import (
	"cmp"
	"context"

	"github.com/tombola-p2p/tombola/game"
)

// Depart gives up the seat, and waits until the node may exit. It fails only if
// ctx is done or the session stops first.
func (s *Session) Depart(ctx context.Context) error {
	if err := s.SubmitCommand(ctx, game.Leave{}); err != nil {
		return err
	}
	for snapshot := range s.WatchState[game.State](ctx) {
		if snapshot.HasLeft {
			s.waitForPeersIfOver(ctx)
			return nil
		}
	}
	return cmp.Or(ctx.Err(), s.Err())
}

// waitForPeersIfOver serves a table that is over until the peers have its end.
// Such a table needs no Depart, so no seat acknowledges this one's last message.
func (s *Session) waitForPeersIfOver(ctx context.Context) {
	isOver, _ := s.RunQuery(func(table *game.Table) (bool, error) { return table.IsOver(), nil })
	if !isOver {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lastMessageTimeout)
	defer cancel()
	s.WaitForPeersDone(ctx)
}
