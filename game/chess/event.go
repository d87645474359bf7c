package chess

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
)

// Began says that both players have signed the opening.
type Began struct {
	Round     int       `json:"round"`
	Caller    string    `json:"caller"` // chess has none, so this is who opened the table
	Game      game.Hash `json:"game"`
	White     string    `json:"white"`
	Black     string    `json:"black"`
	Witnesses []string  `json:"witnesses"`
}

// Moved says that a player has made a legal move.
type Moved struct {
	Round int    `json:"round"`
	Ply   int    `json:"ply"` // from 1
	Nick  string `json:"nick"`
	board.Move
	FEN   string `json:"fen"`
	Offer bool   `json:"offer,omitempty"` // of a draw
}

// Revealed says that a player has revealed a pre-image.
type Revealed struct {
	Round    int    `json:"round"`
	Nick     string `json:"nick"`
	Concedes bool   `json:"concedes"` // or else it is an irrevocable draw offer
}

// EventName implements game.Event.
func (Began) EventName() string { return "begin" }

// EventName implements game.Event.
func (Moved) EventName() string { return "move" }

// EventName implements game.Event.
func (Revealed) EventName() string { return "preimage" }

func (r *round) newBeganEvent(o *Opening) Began {
	t := r.table
	return Began{r.number, t.Seats()[0].Nick, o.Game, r.nick(o.Players[board.White].Seat), r.nick(o.Players[board.Black].Seat), t.Nicks(t.WitnessSeats())}
}

func (r *round) newMovedEvent(t *turn) Moved {
	return Moved{r.number, int(t.Index), r.nick(t.Author), t.position.Last(), t.FEN, t.Action == Offer && !t.isGameOver()}
}
