package witness

import "github.com/tombola-p2p/tombola/game"

// NewPlayer returns the player of an honest witness's seat. listPending returns
// a round's tracker and all of its pending turns.
func NewPlayer(context *game.PlayerContext, listPending func(round int) (*ReceiptTracker, []PendingTurn)) game.Player {
	return witnessPlayer{context, listPending}
}

type witnessPlayer struct {
	context     *game.PlayerContext
	listPending func(round int) (*ReceiptTracker, []PendingTurn)
}

// SendDueMessages implements [game.Player].
func (p witnessPlayer) SendDueMessages(round int) {
	tracker, pendingTurns := p.listPending(round)
	tracker.SignReceipts(p.context, pendingTurns...)
}

// SubmitCommand implements [game.Player].
func (witnessPlayer) SubmitCommand(_ int, command game.Command) error {
	return &game.UnknownCommandError{Command: command}
}
