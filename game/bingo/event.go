package bingo

// Began says that the caller has begun a deal. A round can need several.
type Began struct {
	Round   int      `json:"round"`
	Caller  string   `json:"caller"`
	LeftOut []string `json:"left_out"`
	Prizes  []Prize  `json:"prizes"`
}

// CutDue says that the dice must be rolled, for the deck with Code.
type CutDue struct {
	Round int    `json:"round"`
	Code  string `json:"code"` // see [FormatDrawCode]
}

// Dealt says that a deal is final.
type Dealt struct {
	Round   int        `json:"round"`
	Tickets []Ticket   `json:"tickets"`
	Prizes  []Prize    `json:"prizes"`
	Cut     CutSummary `json:"cut"`
}

// A Ball has been opened.
type Ball struct {
	Round  int `json:"round"`
	Index  int `json:"index"` // from 1
	Number int `json:"number"`
}

// Won says that the last ball has won a prize.
type Won struct {
	Round  int `json:"round"`
	Number int `json:"number"` // on that ball
	AwardedPrize
}

// EventName implements game.Event.
func (Began) EventName() string { return "begin" }

// EventName implements game.Event.
func (CutDue) EventName() string { return "cut" }

// EventName implements game.Event.
func (Dealt) EventName() string { return "dealt" }

// EventName implements game.Event.
func (Ball) EventName() string { return "ball" }

// EventName implements game.Event.
func (Won) EventName() string { return "prize" }
