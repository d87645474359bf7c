package dice

import "github.com/tombola-p2p/tombola/game/dice/wager"

// Began says that the house has published its key, and that the key's proof is valid.
type Began struct {
	Round     int      `json:"round"`
	Caller    string   `json:"caller"` // the house
	Witnesses []string `json:"witnesses"`
	Settings
}

// Placed is a bet without its result.
type Placed struct {
	Player string      `json:"player"`
	Index  int         `json:"index"` // among the player's, from 1
	Game   wager.Game  `json:"game"`
	Wager  string      `json:"wager"`
	Stake  wager.Chips `json:"stake"`
}

// A Record is a bet that is decided. As an event it is emitted again if a forfeit
// replaces its result.
type Record struct {
	Placed
	wager.Result
	Forfeit Forfeit     `json:"forfeit,omitempty"`
	Balance wager.Chips `json:"balance"` // the player's, after it
}

// Left says that a player will bet no more.
type Left struct {
	Nick   string `json:"nick"`
	Absent bool   `json:"absent"` // the house has closed it out
}

// LastCall says that the house is closing the table.
type LastCall struct {
	House string `json:"house"`
}

// EventName implements game.Event.
func (Began) EventName() string { return "begin" }

// EventName implements game.Event.
func (Record) EventName() string { return "bet" }

// EventName implements game.Event.
func (Left) EventName() string { return "left" }

// EventName implements game.Event.
func (LastCall) EventName() string { return "last_call" }
