package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/discovery/notify"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// A guestSnapshot is the immutable state of a bingo table that all guests share.
type guestSnapshot struct {
	snapshot *bingohost.Snapshot
	board    json.RawMessage // a guestBoard
	cut      *cutEvent
}

// A guestBoard is the state that is sent to every guest.
type guestBoard struct {
	layout
	bingohost.Board
	Table              game.Hash `json:"table"`
	Name               string    `json:"name"`
	Seat               string    `json:"seat"`              // nick of the seat that the guest trusts
	OtherSeatCount     int       `json:"others"`            // seats that verify the draw
	MaxTicketsPerGuest int       `json:"max_guest_tickets"` // tickets that a new guest may take; 0 if none may join

	Changes []game.MembershipChange `json:"changes"`

	Fallbacks []bingohost.Fallback `json:"fallbacks"`
	IsLeaving bool                 `json:"leaving"` // the seat is about to stop serving guests
}

func buildGuestBoard(snapshot *bingohost.Snapshot, registry *bingohost.Registry, changes []game.MembershipChange) guestBoard {
	table := snapshot.Table
	board := guestBoard{newLayout(snapshot.Format), snapshot.Board, table.ID, table.Charter.Name, snapshot.OwnNick, countOtherCheckingSeats(snapshot), 0, changes, snapshot.ListFallbacks(), table.IsLeaving}
	if !registry.Locked && !board.Ended {
		board.MaxTicketsPerGuest = max(0, min(registry.MaxTicketsPerGuest, snapshot.Directory.CountFreeTickets(snapshot.State.Settings)))
	}
	return board
}

// A guestState is the state that is sent to one guest only.
type guestState struct {
	Name    string          `json:"name"`
	Code    string          `json:"code"` // the personal code
	Round   int             `json:"round"`
	Tickets []ticket.Ticket `json:"tickets"` // in that round
	Next    int             `json:"next"`    // how many in the next
	Wins    []bingohost.Win `json:"wins"`    // of all rounds, so that a reconnecting client misses none

	IsAskedToCut bool `json:"cuts"`
	FirstRound   int  `json:"since"` // in which the guest could hold tickets
}

func (s *guestState) equal(other *guestState) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Name == other.Name && s.Code == other.Code && s.Round == other.Round && s.Next == other.Next &&
		s.IsAskedToCut == other.IsAskedToCut && s.FirstRound == other.FirstRound &&
		slices.Equal(s.Wins, other.Wins) && slices.EqualFunc(s.Tickets, other.Tickets, slices.Equal)
}

// A guestProgress describes the tickets of a guestState. It is a separate event because it
// changes with each ball.
type guestProgress struct {
	Round     int                        `json:"round"`
	BallCount int                        `json:"balls"`
	Tickets   []bingohost.TicketProgress `json:"tickets"`
}

// guestAPI serves a bingo table's routes under /guest/.
type guestAPI struct {
	http.Handler
	cfg                                             pageConfig
	controller                                      *bingohost.Controller
	listChanges                                     func() []game.MembershipChange // set by attach
	audience                                        *bingohost.Audience
	records                                         *bingohost.RecordCache // set by attach
	cutAnswerLimiter, recordLimiter                 rateLimiter
	cookieName                                      string
	joinLimiter, transferLimiter, bingoClaimLimiter rateLimiter
	recoveryLimiter                                 rateLimiter

	snapshot     atomic.Pointer[guestSnapshot] // nil until the first is published
	hasLeftTable atomic.Bool
	changed      notify.Notifier // signals a change of snapshot or hasLeftTable
}

func newGuestAPI(cfg pageConfig, controller *bingohost.Controller) *guestAPI {
	g := &guestAPI{
		cfg: cfg, controller: controller, cookieName: formatGuestCookieName(cfg.tableID),
		audience:          bingohost.NewAudience(controller),
		cutAnswerLimiter:  rateLimiter{rate: cutAnswerRate, burst: cutAnswerBurst},
		recordLimiter:     rateLimiter{rate: recordRate, burst: recordBurst},
		joinLimiter:       rateLimiter{rate: joinRate, burst: joinBurst},
		transferLimiter:   rateLimiter{rate: transferRate, burst: transferBurst},
		recoveryLimiter:   rateLimiter{rate: recoveryRate, burst: recoveryBurst},
		bingoClaimLimiter: rateLimiter{rate: bingoClaimRate, burst: bingoClaimBurst},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /guest/state", g.handleState)
	mux.HandleFunc("POST /guest/join", g.handleJoin)
	mux.HandleFunc("POST /guest/transfer", g.handleTransfer)
	mux.HandleFunc("POST /guest/recover", g.handleRecovery)
	mux.HandleFunc("POST /guest/bingo", g.requireGuest(g.handleBingoClaim))
	mux.HandleFunc("POST /guest/count", g.requireGuest(g.handleCount))
	mux.HandleFunc("POST "+commitPath, g.requireGuest(g.handleCommit))
	mux.HandleFunc("POST "+revealPath, g.requireGuest(g.handleReveal))
	mux.HandleFunc("GET "+recordPathPrefix+"{number}", g.requireGuest(g.handleRecord))
	g.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !cfg.isSeated {
			writeNoGameError(w)
			return
		}
		mux.ServeHTTP(w, r)
	})
	return g
}

// publishToGuests builds the board once for all guests, and wakes their streams if it,
// the cut or the directory has changed.
func (g *guestAPI) publishToGuests(source game.Snapshot[game.State]) {
	next := &guestSnapshot{snapshot: g.controller.IndexSnapshot(source)}
	next.board = encodeJSON(buildGuestBoard(next.snapshot, g.controller.Registry(), g.listChanges()))
	g.audience.Update(next.snapshot)
	previous := g.snapshot.Load()
	next.cut = buildCutEvent(next.snapshot, previous)
	g.snapshot.Store(next)
	if previous == nil || previous.cut != next.cut || previous.snapshot.Directory != next.snapshot.Directory || !bytes.Equal(previous.board, next.board) {
		g.changed.NotifyAll()
	}
}

func (g *guestAPI) setGuestURLs(urls []string) {
	if g.cfg.isSeated {
		g.controller.SetGuestURLs(urls)
	}
}

func (g *guestAPI) disconnectGuests() {
	g.hasLeftTable.Store(true)
	g.changed.NotifyAll()
}

func (g *guestAPI) readSessionToken(r *http.Request) bingohost.SessionToken {
	cookie, err := r.Cookie(g.cookieName)
	if err != nil {
		return ""
	}
	return bingohost.SessionToken(cookie.Value)
}

func (g *guestAPI) handleState(w http.ResponseWriter, r *http.Request) {
	token := g.readSessionToken(r)
	defer g.audience.Connect(token)()
	var lastState *guestState // encoded again only if it changes, which few balls cause
	stateJSON := encodeJSON(lastState)
	findGuest := g.newGuestFinder(token)
	sseHandler{changed: &g.changed, pollInterval: heartbeatInterval, buildEvents: func() []sseEvent {
		current := g.snapshot.Load()
		if g.hasLeftTable.Load() {
			return nil
		} else if current == nil {
			return []sseEvent{}
		}
		var you *guestState
		var progress *guestProgress
		directory := g.controller.Directory()
		guest, personalCode, known := findGuest()
		if known {
			you = &guestState{Name: guest.Name, Code: personalCode, Round: current.snapshot.Round, Next: guest.Tickets}
			you.IsAskedToCut, you.FirstRound = !directory.IsExcludedFromCut(guest), guest.JoinedAfterRound+1
			you.Tickets, you.Wins = current.snapshot.SelectTicketsAndWins(guest)
			progress = &guestProgress{you.Round, len(current.snapshot.Balls), current.snapshot.ListTicketProgress(guest)}
		}
		if !you.equal(lastState) {
			lastState, stateJSON = you, encodeJSON(you)
		}
		cut := current.cut.selectData(directory, guest, known)
		return []sseEvent{{"you", stateJSON}, {"progress", encodeJSON(progress)}, {"board", current.board}, {"cut", cut}}
	}}.ServeHTTP(w, r)
}

// newGuestFinder returns a function that finds the guest of token and its personal code. Both
// cost a hash, so it looks them up again only when the directory has changed.
func (g *guestAPI) newGuestFinder(token bingohost.SessionToken) func() (guest bingohost.Guest, personalCode string, isKnown bool) {
	var directory *bingohost.Directory
	var guest bingohost.Guest
	var personalCode string
	var isKnown bool
	return func() (bingohost.Guest, string, bool) {
		if current := g.controller.Directory(); current != directory {
			directory = current
			guest, isKnown = directory.FindGuest(token)
			personalCode = guest.FormatPersonalCode()
		}
		return guest, personalCode, isKnown
	}
}

func (g *guestAPI) handleJoin(w http.ResponseWriter, r *http.Request) {
	// Loopback clients are trusted, so their joins are not rate limited.
	if !parseRemoteIP(r.RemoteAddr).IsLoopback() && g.joinLimiter.rejectIfLimited(w, r) {
		return
	}
	issueGuestCookie(g, w, r, func(in guestRequest) (bingohost.SessionToken, error) {
		if _, known := g.controller.Directory().FindGuest(g.readSessionToken(r)); known {
			return g.readSessionToken(r), nil // a client can join only once
		}
		if current := g.snapshot.Load(); current != nil && current.snapshot.Ended {
			return "", errors.New("this evening is over")
		}
		token, err := g.controller.AddGuest(in.Name, in.Tickets)
		if _, isTaken := errors.AsType[*bingohost.NameTakenError](err); isTaken {
			w.Header().Set("Tombola-Error", "name-taken") // the page then asks for the personal code
		}
		return token, err
	})
}

type transferRequest struct {
	Code string `json:"code"`
}

func (g *guestAPI) handleTransfer(w http.ResponseWriter, r *http.Request) {
	if !g.transferLimiter.rejectIfLimited(w, r) {
		issueGuestCookie(g, w, r, func(in transferRequest) (bingohost.SessionToken, error) {
			return g.controller.RedeemTransferCode(in.Code)
		})
	}
}

type recoveryRequest struct {
	Name string `json:"name"`
	Code string `json:"code"` // the personal code
}

func (g *guestAPI) handleRecovery(w http.ResponseWriter, r *http.Request) {
	if !g.recoveryLimiter.rejectIfLimited(w, r) {
		issueGuestCookie(g, w, r, func(in recoveryRequest) (bingohost.SessionToken, error) {
			return g.controller.RedeemPersonalCode(in.Name, in.Code)
		})
	}
}

const guestCookiePrefix = "tombola-guest-"

func formatGuestCookieName(tableID game.Hash) string { return guestCookiePrefix + tableID.Code() }

func newGuestCookie(name, token string) *http.Cookie {
	return &http.Cookie{Name: name, Value: token, Path: "/guest/", MaxAge: int(guestCookieTTL.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode}
}

// issueGuestCookie passes the decoded request to obtainToken, and sets the returned
// session token as a cookie.
func issueGuestCookie[In any](g *guestAPI, w http.ResponseWriter, r *http.Request, obtainToken func(In) (bingohost.SessionToken, error)) {
	newJSONHandler(func(r *http.Request) (none, error) {
		in, err := readJSON[In](r)
		if err != nil {
			return none{}, err
		}
		token, err := obtainToken(in)
		if _, ok := errors.AsType[*bingohost.DiskError](err); ok {
			return none{}, errors.New("the host's laptop cannot store the change; tell the host") // its paths are not for guests
		} else if err != nil {
			return none{}, err
		}
		http.SetCookie(w, newGuestCookie(g.cookieName, string(token)))
		g.cfg.notifyChanged()
		return none{}, nil
	})(w, r)
}

// requireGuest returns a handler that calls handle with the guest whom the request
// authenticates, once a snapshot has been published.
func (g *guestAPI) requireGuest(handle func(http.ResponseWriter, *http.Request, bingohost.Guest)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		guest, isKnown := g.controller.Directory().FindGuest(g.readSessionToken(r))
		switch {
		case !isKnown:
			http.Error(w, "this phone has no tickets; join first", http.StatusUnauthorized)
		case g.snapshot.Load() == nil:
			writeNoGameError(w)
		default:
			handle(w, r, guest)
		}
	}
}

func (g *guestAPI) handleBingoClaim(w http.ResponseWriter, r *http.Request, guest bingohost.Guest) {
	if g.bingoClaimLimiter.rejectIfLimited(w, r) {
		return
	}
	newJSONHandler(func(*http.Request) (bingohost.BingoClaim, error) {
		defer g.cfg.notifyChanged()
		return g.controller.RecordClaim(guest), nil
	})(w, r)
}

// A countRequest asks for the numbers to go on a ticket that a guest marks by hand.
type countRequest struct {
	TicketIndex int    `json:"ticket"`
	Marks       string `json:"marks"` // a character for each cell: '1' if it is marked
}

func (g *guestAPI) handleCount(w http.ResponseWriter, r *http.Request, guest bingohost.Guest) {
	newJSONHandler(func(r *http.Request) (int, error) {
		in, err := readJSON[countRequest](r)
		if err != nil {
			return 0, err
		}
		return g.snapshot.Load().snapshot.CountMissing(guest, in.TicketIndex, func(cell int) bool { return cell < len(in.Marks) && in.Marks[cell] == '1' })
	})(w, r)
}
