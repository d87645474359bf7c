package main

import (
	"bytes"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The graph and page tests cover SVG, DOT and HTML.
func TestValidNamesAreEscapedInTerminalAndPGN(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		`"] [Result "1-0`, `{ 1. e4 ; %s \`, " a\u2003\u200d\u00ad\ue000\U000E0041\U0003FF00 ", strings.Repeat(`\`, wire.MaxNameBytes),
	} {
		if err := wire.CurrentProtocol.CheckName(name); err != nil {
			t.Fatalf("CheckName(%+q) = %v", name, err)
		}
		var output strings.Builder
		if err := (tui.PlainPrinter{Out: &output}).Print(time.Time{}, game.Elected{Caller: name}); err != nil {
			t.Fatal(err)
		}
		if line := strings.TrimSuffix(output.String(), "\n"); strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
			t.Errorf("terminal line %+q has a non-graphic character", line)
		}

		tag := pgn.Tag{Name: "White", Value: name}
		records, err := pgn.Read(bytes.NewReader(pgn.Game{Tags: []pgn.Tag{tag}, Result: pgn.Draw}.Bytes()))
		if err != nil || len(records) != 1 || len(records[0].Tags) != 1 || records[0].Tags[0] != tag {
			t.Errorf("PGN with White %+q reads as %+v, %v", name, records, err)
		}
	}
}
