// Package pgn reads and writes chess games in Portable Game Notation.
package pgn

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tombola-p2p/tombola/game/chess/board"
)

// A Result is how a game ended.
type Result string

// The results.
const (
	WhiteWins Result = "1-0"
	BlackWins Result = "0-1"
	Draw      Result = "1/2-1/2"
	Unknown   Result = "*"
)

// WinFor returns the result that a side wins by.
func WinFor(c board.Colour) Result { return [...]Result{WhiteWins, BlackWins}[c] }

// A Tag is a PGN tag pair.
type Tag struct{ Name, Value string }

// A Game is a main line from the standard starting position.
type Game struct {
	Tags   []Tag
	Moves  []board.Move
	Result Result
}

var escape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ", "\r", " ")

// Bytes returns the game in export format. Its tags should begin with the seven
// that the standard asks for.
func (g Game) Bytes() []byte {
	var text bytes.Buffer
	for _, tag := range g.Tags {
		fmt.Fprintf(&text, "[%s \"%s\"]\n", tag.Name, escape.Replace(tag.Value))
	}
	fmt.Fprintf(&text, "\n%s\n\n", strings.Join(WrapWords(append(FormatMoves(g.Moves, 0), string(g.Result)), lineWidth), "\n"))
	return text.Bytes()
}

// FormatMoves formats moves, which start after plies plies, one full move per string, as
// in "1. e4 e5".
func FormatMoves(moves []board.Move, plies int) (full []string) {
	for i, m := range moves {
		if ply := plies + i; ply%2 == 1 && i > 0 {
			full[len(full)-1] += " " + m.SAN
		} else {
			full = append(full, FormatMoveNumber(ply+1)+" "+m.SAN)
		}
	}
	return full
}

// FormatMoveNumber returns the move number of a ply, counted from 1: "1." and then "1...".
func FormatMoveNumber(ply int) string { return fmt.Sprint((ply+1)/2, [...]string{"...", "."}[ply%2]) }

// WrapWords fills lines of a width with words.
func WrapWords(words []string, width int) (lines []string) {
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
