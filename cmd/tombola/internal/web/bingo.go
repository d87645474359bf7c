package web

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node"
)

// A bingoPage presents a [bingohost.Controller] to the host, the projector and the guests.
type bingoPage struct {
	basePage
	*guestAPI
	cfg        pageConfig
	controller *bingohost.Controller
}

var _ guestPage = (*bingoPage)(nil)

func newBingoPage(cfg pageConfig) (page, error) {
	mode := bingo.ManualHost
	if cfg.isAuto {
		mode = bingo.AutomaticHost
	}
	controller, err := bingohost.Open(cfg.home, cfg.tableID, cfg.charter, mode)
	if err == nil && cfg.isSeated {
		err = controller.MarkOperated()
	}
	if err != nil {
		return nil, err
	}
	if cfg.cheat != nil {
		controller.SetMiddleware(cfg.cheat(cfg.tableID))
	}
	return &bingoPage{guestAPI: newGuestAPI(cfg, controller), cfg: cfg, controller: controller}, nil
}

func (p *bingoPage) listInitialCommands() []game.Command {
	return append(p.controller.ListInitialCommands(), bingo.SetAudience{IsPresent: true})
}

func (p *bingoPage) attach(session *node.Session) {
	p.basePage.attach(session)
	p.controller.Attach(session)
	p.records = bingohost.NewRecordCache(p.controller, session.SigningKey(), func(round int) (*bingo.DrawRecord, error) {
		return session.RunQuery(bingo.QueryDrawRecord(round))
	})
	p.listChanges = func() []game.MembershipChange { return listMembershipChanges(session) }
}

// layout is what a page needs in order to draw tickets and the board.
type layout struct {
	ticket.Format
	Columns int `json:"columns"`
}

func newLayout(f ticket.Format) layout { return layout{f, f.Columns()} }

type bingoState struct {
	layout
	bingohost.Board
	bingohost.Controls
	Upcoming      upcomingFormat     `json:"upcoming"`
	Hosted        bool               `json:"hosted"`
	Pace          float64            `json:"pace"` // the charter's, in seconds
	Patterns      []ticket.Pattern   `json:"patterns"`
	DefaultPrizes []bingo.Prize      `json:"default_prizes"`
	Results       []bingohost.Result `json:"results"`
	Winning       ticket.Ticket      `json:"winning"` // a ticket that has won on the last ball
	WinningCells  []int              `json:"winning_cells"`
	Own           []ticket.Ticket    `json:"own"`      // the seat's
	Holdings      map[string]int     `json:"holdings"` // tickets in the round, by seat
	Limit         int                `json:"limit"`    // on those

	Guests             []bingohost.Guest `json:"guests"`
	MaxTicketsPerGuest int               `json:"max_guest_tickets"`
	Locked             bool              `json:"locked"`
	Sold               int               `json:"sold"`
	SoldRanges         []string          `json:"sold_ranges"` // the sold serials
	// OtherSoldCount counts the sold tickets of other formats than the next round's.
	OtherSoldCount int `json:"sold_other"`

	CutMethod      dealing.CutMethod     `json:"cut_method"` // the table's; empty for none
	IsSealing      bool                  `json:"sealing"`    // the deal waits for Seals, and so perhaps for another seat's phones
	AwaitedGuests  []string              `json:"awaited"`    // whose nonces the seat is waiting for
	SilentGuests   []string              `json:"silent"`     // whom the round's Drops name
	ExcludedGuests []bingohost.PeerGuest `json:"excluded"`   // whom this seat no longer asks to cut
	// CheckingSeatCount is the number of seats that verify the draw.
	CheckingSeatCount int  `json:"checking"`
	IsCaller          bool `json:"caller"` // this seat enters a roll of dice

	Peers []bingohost.PeerSummary `json:"peers"`
	// ExcessCount is how many tickets of all seats together exceed Limit.
	ExcessCount int `json:"excess"`
	// IsReplicated is false until the seat is in a roster, and so can send its guest list.
	IsReplicated bool `json:"replicated"`
}

// An upcomingFormat is the next round's format, to which the patterns, the default prizes
// and the sold tickets of a bingoState apply.
type upcomingFormat struct {
	layout
	Title     string `json:"title"`
	IsPending bool   `json:"pending"` // the seats have yet to agree on it
}

func (p *bingoPage) buildState(source game.Snapshot[game.State]) any {
	snapshot, registry := p.controller.IndexSnapshot(source), p.controller.Registry()
	settings, next := snapshot.State.Settings, p.controller.FindNextFormat(snapshot)
	sold, otherSoldCount := snapshot.Directory.ListSoldTickets(next)
	state := bingoState{
		layout: newLayout(snapshot.Format), Board: snapshot.Board, Controls: p.controller.BuildControls(snapshot), Hosted: settings.Hosted, Pace: settings.Pace.Seconds(),
		Upcoming: upcomingFormat{newLayout(next), next.Describe(), next != settings.Format},
		Patterns: next.Style.Patterns(), DefaultPrizes: bingo.DefaultPrizes(next.Style),
		Results: snapshot.Results, Own: snapshot.Tickets(""), Holdings: snapshot.State.LatestRound.Holdings, Limit: settings.Tickets,
		Guests: snapshot.Directory.ListOwnGuests(), MaxTicketsPerGuest: registry.MaxTicketsPerGuest, Locked: registry.Locked,
		Sold: len(sold), SoldRanges: paperticket.FormatRanges(sold), OtherSoldCount: otherSoldCount,
	}
	state.Peers, state.ExcessCount = snapshot.ListPeerSummaries(), max(0, -snapshot.Directory.CountFreeTickets(snapshot.State.Settings))
	state.AwaitedGuests, state.ExcludedGuests = p.audience.ListAwaitedGuests(), snapshot.Directory.ListExcludedGuests()
	state.SilentGuests, state.CheckingSeatCount = append([]string{}, snapshot.State.LatestRound.Cut.SilentGuests...), countCheckingSeats(snapshot)
	state.IsCaller = source.IsSeated && source.Players[source.Seat].Role == game.RoleCaller
	state.CutMethod = settings.CutMethod
	state.IsSealing = settings.CutMethod != dealing.NoCut && snapshot.State.LatestRound.DealStep == bingo.DealStepSeals
	state.IsReplicated = snapshot.State.Custody.Lists != nil
	state.Winning, state.WinningCells = snapshot.FindLastBallWinner()
	return state
}

type startRequest struct {
	Round  int           `json:"round"`
	Prizes []bingo.Prize `json:"prizes"`
	Style  ticket.Style  `json:"rules"` // that the prizes were chosen for; optional
}

type formatRequest struct {
	Style ticket.Style `json:"rules"`
}

type callRequest struct {
	Round int `json:"round"`
	Ball  int `json:"ball"`
}

type roundRequest struct {
	Round int `json:"round"`
}

type passOverRequest struct {
	Round      int    `json:"round"`
	PrizeIndex int    `json:"prize"`
	Winner     string `json:"winner"` // a display name
}

type cancelRequest struct {
	Round  int    `json:"round"`
	Reason string `json:"reason"`
}

type toggleRequest struct {
	On bool `json:"on"`
}

type paceRequest struct {
	Seconds float64 `json:"seconds"`
}

type joinPolicyRequest struct {
	MaxTicketsPerGuest int  `json:"max_guest_tickets"`
	Locked             bool `json:"locked"`
}

type guestRequest struct {
	Name    string `json:"name"`
	Tickets int    `json:"tickets"`
}

type suspendRequest struct {
	SeatID      string `json:"id"`
	IsSuspended bool   `json:"suspended"`
}

type cutRequest struct {
	Code   string `json:"code"` // that the page shows
	Digits string `json:"digits"`
}

var errWatcher = errors.New("this laptop only watches; join the table to hold tickets")

func (p *bingoPage) listActions() map[string]action {
	controller := p.controller
	actions := map[string]action{
		"start":  newVoidAction(p.startRound),
		"format": newVoidAction(func(ctx context.Context, in formatRequest) error { return controller.ChangeFormat(ctx, in.Style) }),
		"call":   p.newCommandAction(func(in callRequest) game.Command { return bingo.CallBall(in) }),
		"timer":  p.newCommandAction(func(in toggleRequest) game.Command { return bingo.SetAutoCall{IsEnabled: in.On} }),
		"repeat": newVoidAction(func(ctx context.Context, _ none) error { return controller.RepeatLastBall(ctx) }),
		"end":    newVoidAction(func(ctx context.Context, _ none) error { return controller.EndTable(ctx) }),
		"pace": newVoidAction(func(_ context.Context, in paceRequest) error {
			return controller.SetCallInterval(convertSeconds(in.Seconds))
		}),
		"hold": newVoidAction(func(_ context.Context, in toggleRequest) error { return controller.SetHoldWinners(in.On) }),
		"reveal": newVoidAction(func(_ context.Context, in callRequest) error {
			controller.RevealWinners(in.Round, in.Ball)
			return nil
		}),
		"dismiss": newVoidAction(func(_ context.Context, in guestRequest) error {
			controller.DismissClaim(in.Name)
			return nil
		}),
		"pass-over": newVoidAction(func(ctx context.Context, in passOverRequest) error {
			return controller.PassOverWinner(ctx, in.Round, in.PrizeIndex, in.Winner)
		}),
		"close": p.newCommandAction(func(in roundRequest) game.Command { return bingo.CloseRound(in) }),
		"cancel": newVoidAction(func(ctx context.Context, in cancelRequest) error {
			return controller.CancelRound(ctx, in.Round, in.Reason)
		}),
		"join-policy": newVoidAction(func(_ context.Context, in joinPolicyRequest) error {
			return controller.SetJoinPolicy(in.MaxTicketsPerGuest, in.Locked)
		}),
		"tickets": newVoidAction(func(_ context.Context, in guestRequest) error { return controller.SetTickets(in.Name, in.Tickets) }),
		"transfer": newAction(func(_ context.Context, in guestRequest) (string, error) {
			return controller.CreateTransferCode(in.Name)
		}),
		"suspend": newVoidAction(func(_ context.Context, in suspendRequest) error {
			return controller.SuspendSeat(in.SeatID, in.IsSuspended)
		}),
		"cut":      newVoidAction(func(ctx context.Context, in cutRequest) error { return controller.CutDeck(ctx, in.Code, in.Digits) }),
		"include":  newVoidAction(func(_ context.Context, in guestRequest) error { return controller.IncludeInCut(in.Name) }),
		"sell":     p.newSaleAction(controller.SellTickets),
		"withdraw": p.newSaleAction(controller.WithdrawTickets),
		"check":    newAction(p.checkTicket),
	}
	if !p.cfg.isSeated {
		for name := range actions {
			actions[name] = func(context.Context, []byte) (any, error) { return nil, errWatcher }
		}
	}
	return actions
}

// startRound rejects the request of a page that has not shown a change of format yet.
func (p *bingoPage) startRound(ctx context.Context, in startRequest) error {
	if next := p.controller.FindNextFormat(p.controller.TakeSnapshot()); in.Style != "" && in.Style != next.Style {
		return fmt.Errorf("the game has changed to %s; check the prizes, and start again", next.Describe())
	}
	return p.controller.StartRound(ctx, in.Round, in.Prizes)
}

// convertSeconds clamps seconds first, because converting an out-of-range float is
// implementation-defined.
func convertSeconds(seconds float64) time.Duration {
	return time.Duration(max(math.MinInt32, min(seconds, math.MaxInt32)) * float64(time.Second))
}

type serialsRequest struct {
	Serials string `json:"serials"`
}

// A saleResponse counts the tickets in a serial list, and those whose sale status changed.
type saleResponse struct {
	ListedCount  int `json:"listed"`
	ChangedCount int `json:"changed"`
}

func (p *bingoPage) newSaleAction(update func([]paperticket.Ticket) (int, error)) action {
	return newAction(func(_ context.Context, in serialsRequest) (saleResponse, error) {
		tickets, err := p.controller.FindPaperTickets(in.Serials)
		if err != nil {
			return saleResponse{}, err
		}
		changed, err := update(tickets)
		return saleResponse{len(tickets), changed}, err
	})
}

// A checkResponse is a paper ticket's status, and the layout in which to draw it.
type checkResponse struct {
	bingohost.TicketStatus
	layout
}

func (p *bingoPage) checkTicket(_ context.Context, in serialsRequest) (checkResponse, error) {
	tickets, format, err := p.controller.FindTicketsToCheck(in.Serials)
	if err != nil {
		return checkResponse{}, err
	}
	if len(tickets) > 1 {
		return checkResponse{}, fmt.Errorf("%d tickets are listed; type one serial at a time", len(tickets))
	}
	return checkResponse{p.controller.CheckTicket(tickets[0]), newLayout(format)}, nil
}

// countCheckingSeats returns how many seats verify the draw. Before the roster, it counts
// only seats that are taken.
func countCheckingSeats(s *bingohost.Snapshot) int {
	return min(s.State.CheckingSeatCount, len(s.Table.Players))
}

// countOtherCheckingSeats omits the seat that serves the guest.
func countOtherCheckingSeats(s *bingohost.Snapshot) int {
	count := countCheckingSeats(s)
	if s.Table.IsSeated && !s.Table.IsApplicant {
		count--
	}
	return max(0, count)
}
