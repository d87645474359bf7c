package pgn_test

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tombola-p2p/tombola/game/chess/board"
	"github.com/tombola-p2p/tombola/game/chess/pgn"
)

const twoGames = `[Event "A \"quick\" one"]
[Result "1-0"]

1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O d5 5. exd5 1-0

[Result "1/2-1/2"]

1. e4 a6 2. e5 d5 3. exd6 1/2-1/2
`

// readMovetexts returns each game's moves and result.
func readMovetexts(t *testing.T, text string) (all []string) {
	t.Helper()
	games, err := pgn.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range games {
		all = append(all, strings.Join(append(pgn.FormatMoves(g.Moves, 0), string(g.Result)), " "))
	}
	return all
}

func TestReadAcceptsEquivalentEncodings(t *testing.T) {
	expected := []string{"1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O d5 5. exd5 1-0", "1. e4 a6 2. e5 d5 3. exd6 1/2-1/2"}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoGames)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(twoGames) }
	for name, text := range map[string]string{
		"plain":         twoGames,
		"CRLF":          edit("\n", "\r\n"),
		"CR":            edit("\n", "\r"),
		"BOM":           "\ufeff" + twoGames,
		"UTF-16":        utf16,
		"Latin-1":       edit("quick", "r\xe1pido"),
		"one line":      edit("\n", " "),
		"no tags":       strings.Join(expected, "\n"),
		"tags only end": edit("exd5 1-0", "exd5", "exd6 1/2-1/2", "exd6"),
		"comments":      "% escaped\n{first}" + edit("e5 2.", "e5 {[%clk 0:03:00] 1-0 (\n[Event \"x\"] ;} 2.", "Nc6", "Nc6; a { and 0-1\n") + "{last}",
		"variations":    edit("Nf3 Nc6", "Nf3 (2. f4 exf4 (2... d5 {)}) 3. Nf3 *) 2... Nc6(2...d6)"),
		"annotations":   edit("Bc4", "Bc4!? $14", "Bc5", "Bc5$2 +=", "exd6", "exd6 e.p.", "a6", "a6 ??"),
		"tight numbers": edit(". ", ".", "O-O", "0-0", "1/2-1/2", "½-½"),
		"no numbers":    edit("1. ", "", "2. ", "", "3. ", "", "4. ", "", "5. ", ""),
		"usual FEN":     edit(`[Result "1-0"]`, `[Variant "Standard"][FEN "`+board.Start().FEN()+`"]`),
	} {
		t.Run(name, func(t *testing.T) {
			if got := readMovetexts(t, text); !reflect.DeepEqual(got, expected) {
				t.Errorf("got %q", got)
			}
		})
	}
}

var invalidInputs = map[string]string{
	"1. e4 e5 *\n\n1. e5 *":                 "line 3, in game 2: e5 is not a legal move",
	"1. e4 {never":                          "never closed",
	"1. e4 (1. d4":                          "inside a variation",
	"1. e4 )":                               "closes no variation",
	"[Event x]":                             "a tag is written",
	"1. f3 e5 2. g4 Qh4# 3. a3":             "has ended by checkmate",
	`[FEN "7k/8/8/8/8/8/8/KR6 w - - 0 1"]`:  "expected the standard starting position",
	`[Variant "Chess960"]`:                  "expected Standard",
	"1. e4 -- 2. d4 *":                      "is not a move",
	"Dear Bob, here is the game":            "is not a move",
	"[Result \"1-0\"]\n1. e4 0-1":           "Result tag says 1-0",
	"1. e4 e5 2. Ke2 Ke7 3. Ke1 Ke8 4. O-O": "not a legal move",
}

func TestReadRejectsInvalidInput(t *testing.T) {
	for text, expected := range invalidInputs {
		if _, err := pgn.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: %v, expected %q", text, err, expected)
		}
	}
	if _, err := pgn.Read(strings.NewReader(strings.Repeat(" ", pgn.MaxFileBytes+1))); err == nil {
		t.Error("a file past the limit is read")
	}
}

func TestLimits(t *testing.T) {
	if got := readMovetexts(t, strings.Repeat("* ", pgn.MaxGames)); len(got) != pgn.MaxGames {
		t.Errorf("%d games are read", len(got))
	}
	for text, expected := range map[string]string{
		strings.Repeat("* ", pgn.MaxGames+1):       "limit of 10000 games",
		strings.Repeat("* ", pgn.MaxGames) + "e4":  "limit of 10000 games",
		strings.Repeat("1.", 1<<12) + "e4 1/2-1/2": "limit of 255",
	} {
		if _, err := pgn.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.12q: %v, expected %q", text, err, expected)
		}
	}
}

// The expected values are from pgn-extract and Stockfish.
func TestRatedGames(t *testing.T) {
	const dir = "../../../../shared/testdata/chess/"
	file, err := os.ReadFile(dir + "lichess-rated.pgn")
	if err != nil {
		t.Skip("the sample games are not here:", err)
	}
	expected, err := os.ReadFile(dir + "expected.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	games, err := pgn.Read(bytes.NewReader(file))
	if err != nil || len(games) != bytes.Count(expected, []byte("\n")) {
		t.Fatalf("%d games: %v", len(games), err)
	}
	var written bytes.Buffer
	for i, decoder := 0, json.NewDecoder(bytes.NewReader(expected)); i < len(games); i++ {
		var expectedGame struct {
			Result pgn.Result
			UCI    string
			FEN    string `json:"final_fen"`
			Legal  int    `json:"legal_moves"`
		}
		if err := decoder.Decode(&expectedGame); err != nil {
			t.Fatal(err)
		}
		p := board.Start()
		for _, m := range games[i].Moves {
			p, _ = p.Play(m.UCI)
		}
		legal := len(p.Moves()) == expectedGame.Legal || p.Ending() == board.Insufficient
		if games[i].Result != expectedGame.Result || strings.Join(p.UCIHistory(), " ") != expectedGame.UCI || p.FEN() != expectedGame.FEN || !legal {
			t.Errorf("game %d ends %s at %s, expected %+v", i+1, games[i].Result, p.FEN(), expectedGame)
		}
		written.Write(games[i].Bytes())
	}
	if !reflect.DeepEqual(strings.Fields(written.String()), strings.Fields(string(file))) {
		t.Error("the games are written in other words than pgn-extract's")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(twoGames)
	for text := range invalidInputs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		games, _ := pgn.Read(strings.NewReader(text))
		for _, g := range games {
			g.Tags = nil
			if again, err := pgn.Read(bytes.NewReader(g.Bytes())); err != nil || !reflect.DeepEqual(again, []pgn.Game{g}) {
				t.Fatalf("%q reads back as %v: %v", g.Bytes(), again, err)
			}
		}
	})
}
