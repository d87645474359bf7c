package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
	"github.com/tombola-p2p/tombola/node"
)

type chessRenderer struct{ includeHistory bool }

// FormatEvent implements [Renderer].
func (c chessRenderer) FormatEvent(e game.Event) []string {
	switch e := e.(type) {
	case chess.Began:
		return []string{fmt.Sprintf("Round %d: %s has White and %s has Black, in game %s.", e.Round, e.White, e.Black, e.Game.Code())}
	case chess.Moved:
		line := fmt.Sprintf("%s: %s %s", e.Nick, pgn.FormatMoveNumber(e.Ply), e.SAN)
		if e.Offer {
			line += ", and offers a draw"
		}
		return []string{line}
	case chess.Revealed:
		if e.Concedes {
			return []string{e.Nick + " concedes."}
		}
		return []string{e.Nick + " offers a draw for the rest of the game."}
	case chess.Settled:
		return formatSettlement(e)
	case *chess.Verdict:
		if c.includeHistory && e.White != "" {
			lines := pgn.WrapWords(pgn.FormatMoves(e.Position.History(), e.Skipped), 79)
			return append(append([]string{"White: " + e.FormatName(e.White) + ". Black: " + e.FormatName(e.Black) + "."}, lines...), "Position: "+e.FEN)
		}
	}
	return nil
}

func formatSettlement(s chess.Settled) []string {
	lines := []string{fmt.Sprintf("Settlement of game %s: %s.", s.Game.Code(), s.Claims)}
	for _, p := range s.Signers {
		lines = append(lines, fmt.Sprintf("  Signed by %s, a %s (card %.16s)", p.FormatName(), p.Role, p.Fingerprint))
	}
	if !s.Stands {
		lines = append(lines, "  The transcript overrides it.")
	}
	return lines
}

// The squares are light enough for black glyphs, so that a hollow piece is White's
// in any theme, and also where there is no colour at all.
var (
	glyphs         = map[byte]string{'K': "♔", 'Q': "♕", 'R': "♖", 'B': "♗", 'N': "♘", 'P': "♙", 'k': "♚", 'q': "♛", 'r': "♜", 'b': "♝", 'n': "♞", 'p': "♟"}
	pieceStyle     = lipgloss.NewStyle().Foreground(lipgloss.Color("16"))
	squareStyles   = [2]lipgloss.Style{pieceStyle.Background(lipgloss.Color("230")), pieceStyle.Background(lipgloss.Color("180"))}
	lastMoveStyles = [2]lipgloss.Style{pieceStyle.Background(lipgloss.Color("193")), pieceStyle.Background(lipgloss.Color("149"))}
	checkStyle     = pieceStyle.Background(lipgloss.Color("210"))
)

// RenderBoard implements [Renderer].
func (chessRenderer) RenderBoard(snapshot game.Snapshot[game.State], width, _ int) string {
	s := snapshot.State.(chess.State)
	if s.Position == nil {
		return ""
	}
	const moveRowCount = 6 // between the two players' lines
	sidebar := []string{renderChessPlayer(s, s.Colour.Other())}
	moves := pgn.FormatMoves(s.Position.History(), 0)
	moves = moves[max(0, len(moves)-moveRowCount):]
	sidebar = append(append(sidebar, make([]string, moveRowCount-len(moves))...), moves...)
	sidebar = append(sidebar, renderChessPlayer(s, s.Colour))
	columns := lipgloss.JoinHorizontal(lipgloss.Top, renderPosition(s.Position, s.Colour), "  ", strings.Join(sidebar, "\n"))
	return "\n" + lipgloss.NewStyle().MaxWidth(width).Render(columns) + "\n"
}

func renderChessPlayer(s chess.State, colour board.Colour) string {
	line := bold.Render(s.Nicks[colour]) + faint.Render(" ("+colour.String()+")")
	if s.InProgress && s.Position.Turn() == colour {
		secondsLeft := (s.ComputeTimeLeft(time.Now()) + time.Second - 1) / time.Second
		line += highlight.Render(fmt.Sprintf("  ◀ %d:%02d", secondsLeft/60, secondsLeft%60))
		if s.Position.InCheck() {
			line += alert.Render("  in check")
		}
	}
	if s.HasOffered[colour] {
		line += "  offers a draw"
	}
	return line
}

// renderPosition draws p with the side from at the bottom.
func renderPosition(p *board.Position, from board.Colour) string {
	squares, last := p.Squares(), p.Last().UCI
	var text, files strings.Builder
	for i := range squares {
		index := [...]int{i, 63 - i}[from]
		name, shade := fmt.Sprintf("%c%d", 'a'+index%8, 8-index/8), (index+index/8)%2
		style, glyph := squareStyles[shade], glyphs[squares[index]]
		switch {
		case p.InCheck() && squares[index] == "Kk"[p.Turn()]:
			style = checkStyle
		case strings.Contains(last, name):
			style = lastMoveStyles[shade]
		}
		if glyph == "" {
			glyph = [...]string{" ", "·"}[shade]
		}
		if i%8 == 0 {
			text.WriteString(faint.Render(name[1:]) + " ")
		}
		text.WriteString(style.Render(" " + glyph + " "))
		if i%8 == 7 {
			text.WriteString("\n")
		}
		if i < 8 {
			files.WriteString("  " + name[:1])
		}
	}
	return text.String() + " " + faint.Render(files.String())
}

// FormatPrompt implements [InputHandler].
func (chessRenderer) FormatPrompt(snapshot game.Snapshot[game.State]) string {
	s := snapshot.State.(chess.State)
	if !s.CanMove {
		return ""
	}
	alternatives := `"offer MOVE" or "resign"`
	if s.CanAccept {
		alternatives = `"accept" to take the draw, ` + alternatives
	}
	if s.ClaimableDraw != "" {
		alternatives = `"claim" to draw by ` + s.ClaimableDraw.Describe() + ", " + alternatives
	}
	return fmt.Sprintf("%v's move %d: type it as Nf3 or g1f3, or %s.", s.Colour, s.Position.Ply()/2+1, alternatives)
}

// HandleLine implements [InputHandler].
func (chessRenderer) HandleLine(ctx context.Context, session *node.Session, line string) error {
	err := session.SubmitCommand(ctx, parseChessCommand(session.Snapshot().State.(chess.State), line))
	if errors.Is(err, chess.ErrOfferNeedsMove) {
		return fmt.Errorf(`%w, as in "offer Nf3"; "offer forever" makes an offer that you cannot take back`, err)
	}
	return err
}

// parseChessCommand returns the command that line means in s. A line that is no
// other command is a move.
func parseChessCommand(s chess.State, line string) chess.Command {
	word, move, _ := strings.Cut(line, " ")
	word, move = strings.ToLower(word), strings.TrimSpace(move)
	isOffer := word == "offer" || word == "draw"
	switch {
	case word == "draw" && move == "":
		return s.NewCommand(s.ResolveDrawAction(), "")
	case isOffer && move == "forever":
		return s.NewIrrevocableOffer()
	case isOffer:
		return s.NewCommand(chess.Offer, move)
	case word == "accept" && move == "":
		return s.NewCommand(chess.Accept, "")
	case word == "claim":
		return s.NewCommand(chess.Claim, move)
	case word == "resign" && move == "":
		return s.NewCommand(chess.Resign, "")
	}
	return s.NewCommand(chess.Move, line)
}
