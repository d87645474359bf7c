package game

// Reconfigurable is [Rules] whose seats and settings can change between rounds.
// Each roster gets rules of its own, which start at [TableView.FirstRound] and
// can read their predecessor's through [TableView.PreviousRules].
//
// The rules decide a proposed [Closing], and report that in their [Effects].
type Reconfigurable interface {
	// CheckSeats returns an error if the game cannot be played by a roster of
	// seats. It may depend only on the charter.
	CheckSeats(seats []*Seat) error
	// DescribeSeatPolicy returns how the seats may change now.
	DescribeSeatPolicy() SeatPolicy
	// FindVanishedSeats returns the seats that missed the end of the round before
	// round. The next roster omits them, and each applies again when it returns.
	FindVanishedSeats(round int) SeatSet
}

// A SeatPolicy is a game's rule for changes of seats.
type SeatPolicy struct {
	AcceptsLatecomers bool // some round remains for a new seat to play
	NeedsApproval     bool // the opener approves each new seat after the first roster
	CanAbandonRound   bool // a Close may take effect without the rules; constant for a game
	ContinuesRound    bool // a successor takes over the round in progress; constant for a game
}

// A Leaver is a [Player] that has something to finish before its seat departs.
type Leaver interface {
	// PrepareDeparture is called before SendDueMessages in each step after the user
	// has asked to leave. It may send, and reports whether the seat may depart now.
	PrepareDeparture(round int) (isReady bool)
}

// A Proxy is a [Player] that can finish a committed round for seats that have departed.
type Proxy interface {
	// FindProxiedSeats returns the seats that have handed this seat what round needs from them.
	FindProxiedSeats(round int) SeatSet
}
