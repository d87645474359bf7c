package bingo

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A draw is the decryption of a deal's balls. It collects Shares and Winners
// before the deal is final too, since messages arrive in any order.
type draw struct {
	*dealing.Deal
	sharesByRange    map[int]*rangeShares // by the deck index at which the range starts
	shareCountBySeat [wire.MaxSeats]int
	uncheckedClaims  []signedClaim
	keyHandovers     map[int]KeyHandover    // by author
	keySharesBySeat  map[int]*deck.KeyShare // those that are published
	claimedSeats     game.SeatSet

	annotationsBySeat map[int]*annotation // each caller's last
	keyShareAuthors   game.SeatSet        // have published their own key shares
	votesBySeat       map[int]*annotation // what those reference, which may be nil

	// These are set once the deal is final.
	drawResult
	deckIndexes       []int // of the balls, in draw order
	drawOrderByNumber ticket.Draw
	disclosedBalls    []int // all, once the published key has been needed
}

// A drawResult is what a final deal has given so far.
type drawResult struct {
	prizes        []Prize
	tickets       []Ticket
	ticketNumbers []ticket.Ticket
	balls         []int
	wins          Claim // by prize; a Ball of 0 means not yet won
	isDecided     bool  // every prize is won, or there is no ticket
}

// isOpened reports whether a final deal has given any part of its result.
func (d *draw) isOpened() bool { return len(d.balls) > 0 || d.isDecided }

// nextBall returns the index, from 1, of the first ball that is not open.
func (d *draw) nextBall() int { return len(d.balls) + 1 }

func (r *round) getOrAddDraw(deal *dealing.Deal) *draw {
	if r.drawsByDeal[deal] == nil {
		r.drawsByDeal[deal] = &draw{
			Deal: deal, sharesByRange: map[int]*rangeShares{}, keySharesBySeat: map[int]*deck.KeyShare{},
			annotationsBySeat: map[int]*annotation{}, votesBySeat: map[int]*annotation{},
		}
	}
	return r.drawsByDeal[deal]
}

// startDraw initializes the draw of a deal that has just become final.
func (r *round) startDraw(d *draw) {
	r.finalDraws = slices.Insert(r.finalDraws, slices.Index(r.dealing.FinalDeals(), d.Deal), d)
	d.deckIndexes = r.computeDrawOrder(d.Deal)
	d.drawOrderByNumber = ticket.NewDraw(d.Deck().Len(), nil)
	d.prizes = decodePrizes(d.Ballot())
	d.tickets = r.listTickets(d.Deal)
	d.wins = make(Claim, len(d.prizes))
	for _, t := range d.tickets {
		d.ticketNumbers = append(d.ticketNumbers, t.Numbers)
	}
	d.isDecided = len(d.tickets) == 0
	r.appendEvents(d)
	r.openBalls(d)
}

// appendEvents adds a Dealt event if d has become the active draw, and then
// events. It adds nothing for any other draw.
func (r *round) appendEvents(d *draw, events ...game.Event) {
	if d != r.findActiveDraw() {
		return
	}
	if d != r.announcedDraw {
		r.announcedDraw = d
		r.events = append(r.events, Dealt{int(r.number), d.tickets, d.prizes, r.describeDealtCut()})
	}
	r.events = append(r.events, events...)
}

// openBalls opens each next ball of a final deal that has enough Shares or, up to the
// last prize, that the published key gives. Only a pass-over calls for balls after that.
func (r *round) openBalls(d *draw) {
	if r.isProtocol1() && r.isForked() {
		return
	}
	for len(d.balls) < d.Deck().Len() && (!d.isDecided || r.hasAwards()) {
		number, isOpen := r.decryptNextBall(d)
		if !isOpen {
			break
		}
		d.balls = append(d.balls, number)
		d.drawOrderByNumber[number] = len(d.balls)
		r.appendEvents(d, Ball{int(r.number), len(d.balls), number})
		if d.isDecided {
			continue
		}
		for _, prizeIndex := range r.decidePrizes(d) {
			r.appendEvents(d, Won{int(r.number), number, d.describeWin(prizeIndex)})
		}
	}
	if !d.isDecided {
		return
	}
	if shares := d.sharesByRange[0]; shares != nil && r.isWholeDeckCalled() {
		shares.partials = nil
	}
	r.checkClaims(d)
}

// decryptNextBall returns the number on the next ball, if it can be opened.
func (r *round) decryptNextBall(d *draw) (number int, isOpen bool) {
	deckIndex := d.deckIndexes[len(d.balls)]
	if shares := d.sharesByRange[r.findRange(deckIndex).First]; shares != nil && len(shares.partials) >= d.Key().Threshold() {
		number, err := d.Key().Open(d.Deck(), deckIndex, shares.partials)
		if !r.isWholeDeckCalled() {
			shares.partials = nil
		}
		return number, err == nil // verified shares of a verified deck always open
	}
	if d.isDecided || !d.hasSecretKey() {
		return 0, false
	}
	return d.listKnownBalls()[len(d.balls)], true
}

// isOver reports whether a draw has no step left but the seats' Winners.
func (r *round) isOver(d *draw) bool { return d.isDecided && (!r.hasAwards() || d.hasSecretKey()) }
