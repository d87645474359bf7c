package tui

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A ListeningEvent has the node's addresses, in the form that --peer accepts.
type ListeningEvent struct {
	Addrs []string `json:"addrs"`
}

// A TableEvent describes the table that the node has entered.
type TableEvent struct {
	Name          string               `json:"name"`
	Code          string               `json:"code"`
	ID            game.Hash            `json:"id"`
	Game          string               `json:"game"`
	Protocol      game.ProtocolVersion `json:"protocol"`
	SeatCount     int                  `json:"seats"`
	RoundCount    int                  `json:"rounds"`
	TrustModel    string               `json:"assurance"`
	Resumed       bool                 `json:"resumed"`
	JoinCommand   string               `json:"command,omitempty"`
	ReplacedCodes []string             `json:"replaced,omitempty"` // of the opener's unfinished tables of this name
	Secret        string               `json:"secret,omitempty"`   // of a private table, if this node generated it
}

// A TicketEvent is a ticket that the user has asked an audit for.
type TicketEvent struct {
	Round int `json:"round"`
	Index int `json:"index"` // in the round's tickets, from 0
	bingo.Ticket
}

// EventName implements [game.Event].
func (TicketEvent) EventName() string { return "ticket" }

// A Notice is free text for the user.
type Notice struct {
	Text string `json:"text"`
}

// EventName implements [game.Event].
func (ListeningEvent) EventName() string { return "listening" }

// EventName implements [game.Event].
func (TableEvent) EventName() string { return "table" }

// EventName implements [game.Event].
func (Notice) EventName() string { return "notice" }
