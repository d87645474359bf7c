package board

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/corentings/chess/v2"
)

// formatSAN formats a move in standard algebraic notation, without its check mark.
func (p *Position) formatSAN(m *chess.Move, legal []chess.Move) string {
	switch {
	case m.HasTag(chess.KingSideCastle):
		return "O-O"
	case m.HasTag(chess.QueenSideCastle):
		return "O-O-O"
	}
	letter, from, to := p.pieceLetter(m), m.S1().String(), m.S2().String()
	captures := m.HasTag(chess.Capture | chess.EnPassant)
	if captures {
		to = "x" + to
	}
	if m.Promo() != chess.NoPieceType {
		to += "=" + strings.ToUpper(m.Promo().String())
	}
	if letter == "P" {
		if captures {
			return from[:1] + to
		}
		return to
	}
	var isAmbiguous, onFile, onRank bool
	for i := range legal {
		if other := &legal[i]; other.S2() == m.S2() && other.S1() != m.S1() && p.pieceLetter(other) == letter {
			isAmbiguous = true
			onFile = onFile || other.S1().File() == m.S1().File()
			onRank = onRank || other.S1().Rank() == m.S1().Rank()
		}
	}
	switch {
	case !isAmbiguous:
		from = ""
	case !onFile:
		from = from[:1]
	case !onRank:
		from = from[1:]
	}
	return letter + from + to
}

func (p *Position) pieceLetter(m *chess.Move) string {
	return strings.ToUpper(p.inner.Board().Piece(m.S1()).Type().String())
}

// checkSuffix returns the check or mate suffix of the last move.
func (p *Position) checkSuffix() string {
	switch {
	case p.ending == Checkmate:
		return "#"
	case p.check:
		return "+"
	}
	return ""
}

// A b is a file, so only a bishop needs its capital.
var (
	moveRegexp   = regexp.MustCompile(`^([KQRBNPkqrn]?)([a-h]?)([1-8]?)([-x:]?)([a-h][1-8])(?:=?([QRBNqrbn]))?$`)
	castleRegexp = regexp.MustCompile(`^[Oo0]-?[Oo0](-?[Oo0])?$`)
	uciRegexp    = regexp.MustCompile(`^(?i:[a-h][1-8]){2}[QRBNqrbn]?$`)
)

// ParseAndPlay returns the position after the one legal move that text means. It takes
// SAN, UCI and long algebraic notation, with or without marks such as + and !?.
func (p *Position) ParseAndPlay(text string) (*Position, error) {
	legal := p.listLegalMoves()
	move, err := p.findMove(text, legal)
	if err != nil {
		return nil, err
	}
	return p.applyMove(move, legal), nil
}

// findMove returns the one element of legal that text means.
func (p *Position) findMove(text string, legal []chess.Move) (*chess.Move, error) {
	if p.ending != "" {
		return nil, p.newGameOverError()
	}
	matches, err := p.newMoveMatcher(strings.TrimRight(text, "+#!?"))
	if err != nil {
		return nil, err
	}
	var found *chess.Move
	var candidates []string
	for i := range legal {
		if m := &legal[i]; matches(m) {
			found = m
			candidates = append(candidates, p.formatSAN(m, legal))
		}
	}
	switch {
	case len(candidates) == 0 && p.check:
		return nil, fmt.Errorf("%.12s is not a legal move here: %v is in check", text, p.Turn())
	case len(candidates) == 0:
		return nil, fmt.Errorf("%.12s is not a legal move here", text)
	case len(candidates) > 1:
		return nil, fmt.Errorf("%.12s could be %s", text, strings.Join(candidates, " or "))
	}
	return found, nil
}

// newMoveMatcher returns a predicate for the moves that text describes.
func (p *Position) newMoveMatcher(text string) (func(*chess.Move) bool, error) {
	if parts := castleRegexp.FindStringSubmatch(text); parts != nil {
		side := chess.KingSideCastle
		if parts[1] != "" {
			side = chess.QueenSideCastle
		}
		return func(m *chess.Move) bool { return m.HasTag(side) }, nil
	}
	if text != "" && text[0] != 'B' && uciRegexp.MatchString(text) { // B1c3 is a bishop from the first rank
		text = strings.ToLower(text)
	}
	parts := moveRegexp.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("%.12q is not a move; write one as Nf3, exd5, O-O, e8=Q or g1f3", text)
	}
	letter, file, rank, to, promotion := strings.ToUpper(parts[1]), parts[2], parts[3], parts[5], strings.ToLower(parts[6])
	captures := parts[4] == "x" || parts[4] == ":"
	if letter == "" && (file == "" || rank == "") {
		letter = "P"
	}
	if letter == "P" && file == "" && !captures {
		file = to[:1] // or d5 would stand for exd5
	}
	return func(m *chess.Move) bool {
		from := m.S1().String()
		return m.S2().String() == to && strings.HasPrefix(from, file) && strings.HasSuffix(from, rank) &&
			(letter == "" || letter == p.pieceLetter(m)) && (promotion == "" || promotion == m.Promo().String()) &&
			(!captures || m.HasTag(chess.Capture|chess.EnPassant))
	}, nil
}
