package board

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/corentings/chess/v2"
)

var fenRegexp = regexp.MustCompile(`^(?:[1-8KQRBNPkqrbnp]{1,8}/){7}[1-8KQRBNPkqrbnp]{1,8} [wb] (?:-|KQ?k?q?|Qk?q?|kq?|q) (?:-|[a-h][36]) \d{1,3} \d{1,4}$`)

// ParseFEN parses a position, which has no history. It accepts only the encoding
// that [Position.FEN] returns, and only positions that the rules can be applied
// to.
func ParseFEN(fen string) (*Position, error) {
	var inner chess.Position
	if !fenRegexp.MatchString(fen) || inner.UnmarshalText([]byte(fen)) != nil {
		return nil, fmt.Errorf("%.100q is not a FEN", fen)
	}
	err := checkPieces(parseSquares(fen), strings.Split(fen, " "))
	if err == nil && isInCheck(&inner, inner.Turn().Other()) {
		err = errors.New("the side that has just moved is in check")
	}
	if err != nil {
		return nil, fmt.Errorf("no game can reach %q: %w", fen, err)
	}
	p := newPosition(&inner, nil, isInCheck(&inner, inner.Turn()))
	if p.fen != fen {
		return nil, fmt.Errorf("%q is not a canonical FEN, expected %q", fen, p.fen)
	}
	return p, nil
}

// homeSquares says where each right needs its king and its rook.
var homeSquares = map[rune]struct {
	pieces     string
	king, rook int
}{'K': {"KR", 60, 63}, 'Q': {"KR", 60, 56}, 'k': {"kr", 4, 7}, 'q': {"kr", 4, 0}}

func checkPieces(on [64]byte, fields []string) error {
	for _, side := range []string{"KQRBNP", "kqrbnp"} {
		count := func(piece int) int { return bytes.Count(on[:], []byte{side[piece]}) }
		promoted := max(0, count(1)-1) + max(0, count(2)-2) + max(0, count(3)-2) + max(0, count(4)-2)
		if count(0) != 1 || count(5)+promoted > 8 {
			return fmt.Errorf("a side has %d kings and %d pawns or promoted pieces, expected 1 and at most 8", count(0), count(5)+promoted)
		}
	}
	if bytes.ContainsAny(on[:8], "Pp") || bytes.ContainsAny(on[56:], "Pp") {
		return errors.New("a pawn is on a back rank, expected ranks 2 to 7")
	}
	for _, right := range strings.Trim(fields[2], "-") {
		if c := homeSquares[right]; on[c.king] != c.pieces[0] || on[c.rook] != c.pieces[1] {
			return fmt.Errorf("castling right %c requires the king and rook on their initial squares", right)
		}
	}
	if square := fields[3]; square != "-" {
		index, rank, ahead, pawn := 8*int('8'-square[1])+int(square[0]-'a'), byte('6'), 8, byte('p')
		if fields[1] == "b" {
			rank, ahead, pawn = '3', -8, 'P'
		}
		if square[1] != rank || on[index] != 0 || on[index-ahead] != 0 || on[index+ahead] != pawn {
			return fmt.Errorf("no pawn has just passed the en passant square %s", square)
		}
	}
	return nil
}

// isInCheck reports whether a side's king is in check, which the library does not
// export. It does mark each move that leaves the opposing king in check, so
// this has the other side's king "move" to where it stands.
func isInCheck(p *chess.Position, side chess.Color) bool {
	scratch := *p
	if scratch.Turn() == side {
		scratch.ChangeTurn()
	}
	for square, piece := range p.Board().SquareMap() {
		if piece == chess.NewPiece(chess.King, side.Other()) {
			stay, err := chess.UCINotation{}.Decode(&scratch, square.String()+square.String())
			return err == nil && stay.HasTag(chess.Check)
		}
	}
	return false
}
