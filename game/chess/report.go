package chess

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Verdict is a game's result. Its Reason says how a finished game ended: a
// [board.Ending], one of the By constants, or what the loser is convicted of.
type Verdict struct {
	game.Verdict
	Game   game.Hash  `json:"game,omitzero"`
	White  string     `json:"white"` // empty until the colours are drawn
	Black  string     `json:"black"`
	Result pgn.Result `json:"result"`
	Winner string     `json:"winner,omitempty"`
	Moves  []string   `json:"moves"`
	// Skipped is how many plies came before Moves. Only a settlement skips any.
	Skipped  int    `json:"skipped,omitempty"`
	FEN      string `json:"fen"`
	Preimage bool   `json:"preimage,omitempty"` // the result was proved by one

	Position *board.Position `json:"-"`
}

// BuildReport implements [game.Rules].
func (g *Game) BuildReport(number int) game.Report {
	r := g.getOrAddRound(number)
	seat, forfeited := r.findForfeitWinner()
	switch status := r.status(); {
	case forfeited:
		// Report the moves up to the last turn that the winner signed, of which there is
		// only one version.
		return r.newForfeitVerdict(r.side(seat).terms, r.findLastSignedTurn(seat), g.table.ListConvictions(r.forfeitingSeats())[0])
	case r.forfeitingSeats() != 0:
		return r.newUndecidedVerdict(nil, status, "both players cheated")
	case r.summary != nil:
		return r.summary.buildVerdict()
	case status == game.Forked:
		return r.newUndecidedVerdict(r.flag, status, "witnesses called one move both seen and late")
	case status == game.Finished:
		return r.newFinishedVerdict(r.findFinalTurn())
	default:
		return r.newUndecidedVerdict(r.head, status, "")
	}
}

// FindAbsentSeats implements [game.AbsenceReporter]. Only a loss on time has one.
func (g *Game) FindAbsentSeats() game.SeatSet {
	r := g.getOrAddRound(g.LastRound())
	if r.flag == nil || r.forfeitingSeats() != 0 || r.status() != game.Finished {
		return 0
	}
	return game.NewSeatSet(g.seatOf(r.flag.toMove()))
}

// newVerdict describes a game up to a turn. Either argument may be nil.
func (r *round) newVerdict(o *Opening, last *turn) *Verdict {
	v := &Verdict{Result: pgn.Unknown, Position: board.Start()}
	v.Round, v.Status, v.Convicted, v.Absent = r.number, game.Finished, []game.Conviction{}, []string{}
	if last != nil {
		o, v.Position = last.terms, last.position
	}
	if o != nil {
		v.Game, v.White, v.Black = o.Game, r.nick(o.Players[board.White].Seat), r.nick(o.Players[board.Black].Seat)
	}
	v.Moves = v.Position.UCIHistory()
	v.Skipped, v.FEN = v.Position.Ply()-len(v.Moves), v.Position.FEN()
	return v
}

func (r *round) newUndecidedVerdict(last *turn, status game.Status, reason string) *Verdict {
	v := r.newVerdict(nil, last)
	v.Status, v.Reason = status, reason
	return v
}

func (r *round) newFinishedVerdict(last *turn) *Verdict {
	v := r.newVerdict(nil, last)
	v.Result, v.Reason, v.Preimage, v.ResultHash = last.outcome.result, last.outcome.reason, last.Action == Redeem, last.ID
	v.Winner = map[pgn.Result]string{pgn.WhiteWins: v.White, pgn.BlackWins: v.Black}[v.Result]
	if last.Action == Flag {
		v.Absent = []string{r.nick(last.toMove())}
	}
	return v
}

func (r *round) newForfeitVerdict(o *Opening, last *turn, c game.Conviction) *Verdict {
	v := r.newVerdict(o, last)
	for seat := range r.players().All() {
		if winner := r.table.Seats()[seat]; winner.Nick != c.Nick {
			v.Winner, v.ResultHash = winner.Nick, wire.HashWithDomain("chess/forfeit", winner.ID[:])
		}
	}
	v.Reason, v.Convicted = string(c.Kind), []game.Conviction{c}
	switch v.Winner {
	case v.White:
		v.Result = pgn.WhiteWins
	case v.Black:
		v.Result = pgn.BlackWins
	}
	return v
}

var forfeitDescriptions = map[game.ViolationKind]string{
	Illegal: "an illegal move", BadFEN: "a forged position", Replay: "a replayed move",
	game.Equivocation: "signing both ways", game.ProtocolViolation: "a breach of the protocol",
}

// DescribeEnding formats how a finished game ended.
func (v *Verdict) DescribeEnding() string {
	if offence, is := forfeitDescriptions[game.ViolationKind(v.Reason)]; is {
		return "by forfeit, for " + offence
	}
	if v.Reason == ByLateness {
		return "on time"
	}
	return "by " + board.Ending(v.Reason).Describe()
}

// Summary implements [game.Report].
func (v *Verdict) Summary() string {
	switch {
	case v.Status != game.Finished:
		return string(v.Status) + ", " + v.Reason
	case v.Winner == "":
		return fmt.Sprintf("%s, drawn %s", v.Result, v.DescribeEnding())
	case v.Result == pgn.Unknown:
		return v.FormatName(v.Winner) + " wins " + v.DescribeEnding()
	}
	return fmt.Sprintf("%s, %s wins %s", v.Result, v.FormatName(v.Winner), v.DescribeEnding())
}

// buildPGN returns the record of a game that was played at a table.
func (v *Verdict) buildPGN(t *game.Table) pgn.Game {
	termination := "normal"
	switch {
	case v.Status != game.Finished:
		termination = "unterminated"
	case v.Reason == ByLateness:
		termination = "time forfeit"
	case forfeitDescriptions[game.ViolationKind(v.Reason)] != "":
		termination = "rules infraction"
	}
	record := pgn.Game{Moves: v.Position.History(), Result: v.Result}
	for _, tag := range [][2]string{
		{"Event", t.Charter().Name}, {"Site", "Tombola table " + t.ID().Code()},
		{"Date", time.Unix(t.Charter().Time, 0).UTC().Format("2006.01.02")}, {"Round", fmt.Sprint(v.Round)},
		{"White", cmp.Or(v.White, "?")}, {"Black", cmp.Or(v.Black, "?")}, {"Result", string(v.Result)},
		{"GameId", v.Game.String()}, {"Termination", termination},
	} {
		record.Tags = append(record.Tags, pgn.Tag{Name: tag[0], Value: tag[1]})
	}
	for _, side := range [][2]string{{"White", v.White}, {"Black", v.Black}} {
		if holder, differs := v.CardHolders[side[1]]; differs {
			record.Tags = append(record.Tags, pgn.Tag{Name: side[0] + "CardHolder", Value: holder})
		}
	}
	return record
}
