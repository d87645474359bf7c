package web

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// The guests' routes of the audience cut.
const (
	commitPath       = "/guest/commit"
	revealPath       = "/guest/reveal"
	recordPathPrefix = "/guest/round/"
)

// isLimitedPerGuest reports whether a route is exempt from the limit for each IP address.
// Otherwise one guest could force a redeal on all who share that address.
func isLimitedPerGuest(path string) bool {
	return path == commitPath || path == revealPath || strings.HasPrefix(path, recordPathPrefix)
}

// A cutStep is what a phone is asked to do.
type cutStep string

const (
	commitStep cutStep = "commit"
	revealStep cutStep = "reveal"
	diceStep   cutStep = "dice"
)

// A cutMessage is the data of the event "cut".
type cutMessage struct {
	Step      cutStep              `json:"step"`
	SeriesID  game.Hash            `json:"series,omitzero"`
	Round     int                  `json:"round,omitzero"`
	BeginID   game.Hash            `json:"begin,omitzero"`
	Statement *bingo.DrawStatement `json:"draw,omitzero"`
}

// A cutEvent is a cutMessage, encoded once for all of its recipients. It is immutable.
type cutEvent struct {
	message        cutMessage
	data           json.RawMessage
	isListedByName map[string]bool // for revealStep
}

// buildCutEvent returns what s asks of phones, or nil. It reuses the event of previous,
// which may be nil, if that is the same.
func buildCutEvent(s *bingohost.Snapshot, previous *guestSnapshot) *cutEvent {
	var message cutMessage
	switch request := s.State.PhoneRequest; {
	case s.Cut.IsRollDue:
		message = cutMessage{Step: diceStep, Statement: s.State.LatestRound.Cut.UncutDeck}
	case request == nil:
		return nil
	case request.Statement == nil:
		message = cutMessage{Step: commitStep, SeriesID: s.Table.ID, Round: request.Round, BeginID: request.BeginID}
	default:
		message = cutMessage{Step: revealStep, Statement: request.Statement}
	}
	if previous != nil && previous.cut != nil && previous.cut.message == message { // snapshots share a statement
		return previous.cut
	}
	event := &cutEvent{message, encodeJSON(message), map[string]bool{}}
	for _, phone := range s.ListRevealingPhones() {
		event.isListedByName[phone.Guest] = true
	}
	return event
}

// selectData returns e's data if it is for guest, and otherwise null. e may be nil.
func (e *cutEvent) selectData(directory *bingohost.Directory, guest bingohost.Guest, isKnown bool) []byte {
	switch {
	case e == nil:
	case e.message.Step == diceStep,
		e.message.Step == commitStep && isKnown && directory.MayCut(guest, e.message.Round),
		e.message.Step == revealStep && isKnown && e.isListedByName[guest.Name]:
		return e.data
	}
	return []byte("null")
}

func (g *guestAPI) relayAnswers(ctx context.Context) { g.audience.Run(ctx) }

type commitRequest struct {
	BeginID    game.Hash `json:"begin"`
	Commitment game.Hash `json:"commitment"`
}

func (g *guestAPI) handleCommit(w http.ResponseWriter, r *http.Request, guest bingohost.Guest) {
	if g.cutAnswerLimiter.rejectClientIfLimited(w, guest.Key()) {
		return
	}
	newPostHandler(func(_ context.Context, in commitRequest) error {
		if in.Commitment == (game.Hash{}) {
			return errors.New("the commitment is missing or zero, expected the hash of a nonce")
		}
		g.audience.AddCommitment(guest, in.BeginID, in.Commitment)
		return nil
	})(w, r)
}

type revealRequest struct {
	Nonce game.Hash `json:"nonce"`
}

func (g *guestAPI) handleReveal(w http.ResponseWriter, r *http.Request, guest bingohost.Guest) {
	if !g.cutAnswerLimiter.rejectClientIfLimited(w, guest.Key()) {
		newPostHandler(func(_ context.Context, in revealRequest) error { return g.audience.AddNonce(guest, in.Nonce) })(w, r)
	}
}

// handleRecord sends a round's draw record, and the seat's attestation of it for guest.
func (g *guestAPI) handleRecord(w http.ResponseWriter, r *http.Request, guest bingohost.Guest) {
	if g.recordLimiter.rejectClientIfLimited(w, guest.Key()) {
		return
	}
	round, err := strconv.Atoi(r.PathValue("number"))
	if err != nil {
		http.Error(w, fmt.Sprintf("the round is %.16q, expected a number", r.PathValue("number")), http.StatusBadRequest)
		return
	}
	record, attestation, err := g.records.AttestRound(r.Context(), g.snapshot.Load().snapshot, round, guest)
	if _, isAbsent := errors.AsType[*bingohost.NoRecordError](err); isAbsent {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	} else if err != nil { // it may name a path, which is not for guests
		http.Error(w, fmt.Sprintf("the host's laptop cannot read round %d just now", round), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Add("Vary", "Accept-Encoding")
	var body io.Writer = w
	if acceptsGzip(r) {
		w.Header().Set("Content-Encoding", "gzip")
		compressor, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
		defer compressor.Close()
		body = compressor
	}
	fmt.Fprintf(body, `{"record":%s,"attestation":%s}`, record, encodeJSON(attestation))
}

func acceptsGzip(r *http.Request) bool {
	for coding := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		name, weight, hasWeight := strings.Cut(strings.ReplaceAll(coding, " ", ""), ";q=")
		if strings.EqualFold(name, "gzip") {
			return !hasWeight || strings.Trim(weight, "0.") != ""
		}
	}
	return false
}
