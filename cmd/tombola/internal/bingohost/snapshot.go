package bingohost

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// A Board is the public state of the displayed round, which is the last that has begun.
// It contains only revealed balls.
type Board struct {
	Round         int         `json:"round"` // 0 while waiting
	Phase         bingo.Phase `json:"phase"`
	Balls         []int       `json:"balls"`
	Prizes        []Prize     `json:"prizes"`
	FailureReason string      `json:"failure_reason"` // why the round is void or forked
	Ended         bool        `json:"ended"`          // no round will follow

	OpenPrizeIndex       int   `json:"open_prize"`       // see [bingo.RoundState.OpenPrizeIndex]
	LastBallPrizeIndexes []int `json:"last_ball_prizes"` // of the prizes won on the last ball

	// IsHeld means that pages do not announce the prizes of the last ball yet, except to their winners.
	IsHeld       bool   `json:"held"`
	IsClosable   bool   `json:"closable"` // the round needs no further ball, and waits to be closed
	CancelReason string `json:"cancel_reason"`

	AbandonedRounds []AbandonedRound `json:"abandoned"`

	Cut Cut `json:"cut"`
}

// A Prize is one of a round's prizes, with the winners to whom it is awarded.
type Prize struct {
	bingo.Prize
	Ball    int      `json:"ball"`    // 1-based index of the winning ball, or 0
	Winners []string `json:"winners"` // display names

	Index         int   `json:"index"`   // among the round's prizes
	TicketIndexes []int `json:"tickets"` // of the winning tickets, in the deal

	HasJackpot bool       `json:"has_jackpot,omitempty"`
	PassedOver []PassOver `json:"passed_over,omitempty"`
	DeckWin    *DeckWin   `json:"deck_win,omitempty"` // set after a pass-over or a cancellation; otherwise the award is the deck's win
}

// A PassOver is a ticket that was passed over for a prize.
type PassOver struct {
	TicketIndex int    `json:"ticket"`
	Name        string `json:"name"` // its holder's display name
	IsConvicted bool   `json:"convicted,omitempty"`
}

// A DeckWin is the win that the deck gives a prize.
type DeckWin struct {
	bingo.Win
	Winners []string `json:"winners"` // display names
}

// A Snapshot is a snapshot of a bingo table, indexed by holder. It is immutable.
type Snapshot struct {
	Board
	Format  ticket.Format // of the displayed round, or the table's before the first
	Table   game.TableState
	State   *bingo.State
	Results []Result // of the last maxResults earlier rounds, and of this one if finished

	Directory *Directory

	OwnNick string // unlike State.SeatNick, also while the seat is out of the roster

	ticketIndexesByHolder map[holderID][]int // into the round's tickets
	pastWins, currentWins map[holderID][]Win
}

func (s *Snapshot) mayCall() bool { return s.Table.IsSeated && s.Table.Players[s.Table.Seat].MayCall }

// identifyGuest returns the holder of a guest name at home, which is nil for this seat.
func (s *Snapshot) identifyGuest(home *peerList, name string) holderID {
	if home == nil {
		return holderID{s.OwnNick, name}
	}
	return holderID{home.nick, name}
}

// Tickets returns the tickets in the displayed round of this seat's guest, or the seat's own
// if guest is empty.
func (s *Snapshot) Tickets(guest string) []ticket.Ticket {
	return s.listTickets(s.identifyGuest(nil, guest))
}

func (s *Snapshot) listTickets(holder holderID) []ticket.Ticket {
	indexes := s.ticketIndexesByHolder[holder]
	tickets := make([]ticket.Ticket, 0, len(indexes))
	for _, index := range indexes {
		tickets = append(tickets, s.State.LatestRound.Tickets[index].Numbers)
	}
	return tickets
}

// listTicketIndexes omits the tickets of an earlier guest with the same name.
func (s *Snapshot) listTicketIndexes(guest Guest) []int {
	if s.Round <= guest.JoinedAfterRound {
		return nil
	}
	return s.ticketIndexesByHolder[s.identifyGuest(guest.home, guest.Name)]
}

// listWins returns all that holder has won at the table.
func (s *Snapshot) listWins(holder holderID) []Win {
	return append(append([]Win{}, s.pastWins[holder]...), s.currentWins[holder]...)
}

// SelectTicketsAndWins returns guest's tickets and wins, excluding those of an earlier
// guest with the same name.
func (s *Snapshot) SelectTicketsAndWins(guest Guest) ([]ticket.Ticket, []Win) {
	if s.Round <= guest.JoinedAfterRound {
		return []ticket.Ticket{}, []Win{}
	}
	holder := s.identifyGuest(guest.home, guest.Name)
	return s.listTickets(holder), slices.DeleteFunc(s.listWins(holder), func(win Win) bool { return win.Round <= guest.JoinedAfterRound })
}

// TakeSnapshot returns the session's present state.
func (c *Controller) TakeSnapshot() *Snapshot { return c.IndexSnapshot(c.session.Snapshot()) }

// IndexSnapshot converts source, which must be a snapshot of c's table.
func (c *Controller) IndexSnapshot(source game.Snapshot[game.State]) *Snapshot {
	state := c.middleware.RewriteState(source.State.(*bingo.State))
	round, past := state.LatestRound, c.history.Load().update(state.PastResults)
	c.history.Store(past)
	c.recordPeerLists(state.Custody.Lists)
	s := &Snapshot{
		Table: source.TableState, State: state, Directory: c.Directory(), OwnNick: c.session.Nick(),
		Round: round.Round, Phase: round.Phase, Balls: round.Balls, Prizes: convertPrizes(&round.Result), FailureReason: round.FailureReason,
		Cut:            convertCut(state),
		OpenPrizeIndex: round.OpenPrizeIndex(), LastBallPrizeIndexes: round.ListLastBallPrizeIndexes(),
		// The end needs a majority, so do not wait for it while too many nodes are offline.
		Ended:                 state.IsOver || (state.IsEnding && source.Connectivity == game.OutOfContact),
		Results:               append([]Result{}, past.results[max(0, len(past.results)-maxResults):]...),
		ticketIndexesByHolder: c.indexTickets(round.Tickets),
		pastWins:              past.winsByHolder,
		currentWins:           groupWinsByHolder(&round.Result),
	}
	s.Format, s.AbandonedRounds = round.Format, appendIfAbandoned(append([]AbandonedRound{}, past.abandonedRounds...), &round.Result)
	if round.Round == 0 {
		s.Format = state.Settings.Format
	}
	s.IsHeld, s.IsClosable, s.CancelReason = c.isHolding(s), round.IsHeld, round.CancelReason
	if round.Status == game.Finished && round.Phase == bingo.PhaseOver {
		s.Results = append(s.Results, Result{s.Round, s.Prizes, round.DroppedDealCount, "", round.CancelReason})
	}
	return s
}

// A ticketIndex groups a deal's tickets by holder. It is immutable.
type ticketIndex struct {
	holders         []holderID // of each ticket
	indexesByHolder map[holderID][]int
}

// indexTickets returns each holder's indexes into tickets. Every ball makes a snapshot, so it
// reuses the last result while the holders are the same.
func (c *Controller) indexTickets(tickets []bingo.TicketState) map[holderID][]int {
	isHolder := func(holder holderID, dealt bingo.TicketState) bool { return holder == identifyHolder(dealt.Ticket) }
	if last := c.ticketIndex.Load(); last != nil && slices.EqualFunc(last.holders, tickets, isHolder) {
		return last.indexesByHolder
	}
	next := &ticketIndex{make([]holderID, len(tickets)), map[holderID][]int{}}
	for index, dealt := range tickets {
		holder := identifyHolder(dealt.Ticket)
		next.holders[index], next.indexesByHolder[holder] = holder, append(next.indexesByHolder[holder], index)
	}
	c.ticketIndex.Store(next)
	return next.indexesByHolder
}

func convertPrizes(result *bingo.Result) []Prize {
	prizes := []Prize{}
	for index, source := range result.Prizes {
		prize := Prize{
			Prize: source.Prize, Ball: source.Ball, Winners: listDisplayNames(source.Holders), Index: index,
			TicketIndexes: append([]int{}, source.Tickets...), HasJackpot: source.HasJackpot,
		}
		for _, passed := range source.PassedOver {
			prize.PassedOver = append(prize.PassedOver, PassOver{passed.Index, passed.DisplayName, passed.IsConvicted})
		}
		if source.DeckWin.Ball != 0 && (len(source.PassedOver) > 0 || result.CancelReason != "") {
			prize.DeckWin = &DeckWin{source.DeckWin, listDisplayNames(source.DeckWinners)}
		}
		prizes = append(prizes, prize)
	}
	return prizes
}

func listDisplayNames(winners []bingo.Winner) []string {
	names := []string{}
	for _, winner := range winners {
		names = append(names, winner.DisplayName)
	}
	return names
}
