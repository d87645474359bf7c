package board_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game/chess/board"
)

// playMoves returns the position after some moves, from the start if fen is empty.
func playMoves(t testing.TB, fen, moves string) *board.Position {
	t.Helper()
	p, err := board.Start(), error(nil)
	if fen != "" {
		p, err = board.ParseFEN(fen)
	}
	for text := range strings.FieldsSeq(moves) {
		if err == nil {
			p, err = p.ParseAndPlay(text)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const (
	shuffle  = "Nf3 Nf6 Ng1 Ng8 "
	kiwipete = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
)

func perft(p *board.Position, depth int) (nodes int) {
	if depth == 1 {
		return len(p.Moves())
	}
	for _, move := range p.Moves() {
		next, _ := p.Play(move)
		nodes += perft(next, depth-1)
	}
	return nodes
}

// The counts are those of Stockfish's "go perft 3".
func TestPerft(t *testing.T) {
	for fen, expected := range map[string]int{"": 8902, kiwipete: 97862, "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1": 2812} {
		if got := perft(playMoves(t, fen, ""), 3); got != expected {
			t.Errorf("%q has %d lines of three plies, expected %d", fen, got, expected)
		}
	}
}

func TestEndings(t *testing.T) {
	for name, c := range map[string]struct {
		fen, moves    string
		ending, claim board.Ending
	}{
		"mate":                         {"", "f3 e5 g4 Qh4", board.Checkmate, ""},
		"stalemate":                    {"7k/8/5K2/6Q1/8/8/8/8 w - - 0 60", "Qg6", board.Stalemate, ""},
		"bare kings":                   {"7k/8/8/8/8/8/1q6/K7 w - - 0 60", "Kxb2", board.Insufficient, ""},
		"a knight":                     {"7k/8/8/8/8/8/8/KN6 w - - 0 60", "", board.Insufficient, ""},
		"bishops of one colour":        {"5b1k/8/8/8/8/8/8/K1B5 w - - 0 60", "", board.Insufficient, ""},
		"bishops of both colours":      {"4b2k/8/8/8/8/8/8/K1B5 w - - 0 60", "", "", ""},
		"a knight each":                {"5n1k/8/8/8/8/8/8/KN6 w - - 0 60", "", "", ""},
		"twice":                        {"", shuffle, "", ""},
		"three times":                  {"", shuffle + shuffle, "", board.Threefold},
		"four times":                   {"", strings.Repeat(shuffle, 3), "", board.Threefold},
		"five times":                   {"", strings.Repeat(shuffle, 4), board.Fivefold, board.Threefold},
		"castling rights differ":       {"", "e4 e5 Ke2 Ke7 Ke1 Ke8 Ke2 Ke7 Ke1 Ke8", "", ""},
		"en passant was possible":      {"4k3/8/8/8/3p4/8/4P3/4K3 w - - 0 60", "e4 Kd8 Kd1 Ke8 Ke1 Kd8 Kd1 Ke8 Ke1", "", ""},
		"en passant pawn was pinned":   {"3k4/8/8/8/3p4/8/4P3/3RK3 w - - 0 60", "e4 Kc8 Kf1 Kd8 Ke1 Kc8 Kf1 Kd8 Ke1", "", board.Threefold},
		"a ply short of 50 moves":      {"7k/8/8/8/8/8/8/KR6 w - - 98 90", "Rb2", "", ""},
		"50 moves":                     {"7k/8/8/8/8/8/8/KR6 w - - 99 90", "Rb2", "", board.FiftyMoves},
		"75 moves":                     {"7k/8/8/8/8/8/8/KR6 w - - 149 90", "Rb2", board.SeventyFiveMoves, board.FiftyMoves},
		"mate on the 75th move stands": {"7k/8/6K1/8/8/8/8/1R6 w - - 149 90", "Rb8", board.Checkmate, board.FiftyMoves},
	} {
		p := playMoves(t, c.fen, c.moves)
		if p.Ending() != c.ending || p.ClaimableDraw() != c.claim {
			t.Errorf("%s: ending %q and claim %q, expected %q and %q", name, p.Ending(), p.ClaimableDraw(), c.ending, c.claim)
		}
		if _, err := p.Play("h8g8"); c.ending != "" && (err == nil || p.Moves() != nil) {
			t.Errorf("%s: moves go on after the end", name)
		}
	}
}

func TestParseAndPlay(t *testing.T) {
	const rivals = "4k3/1P6/8/R7/3p4/2P5/8/RN2KN2 w Q - 0 30"
	for _, c := range []struct{ fen, text, expected string }{
		{"", "e4", "e4"}, {"", "e2e4", "e4"}, {"", "E2E4", "e4"}, {"", "e2-e4", "e4"}, {"", "nf3", "Nf3"}, {"", "Ng1-f3!?", "Nf3"}, {"", "b1c3", "Nc3"},
		{kiwipete, "0-0", "O-O"}, {kiwipete, "o-o-o", "O-O-O"}, {kiwipete, "e1g1", "O-O"}, {kiwipete, "Bxa6", "Bxa6"}, {kiwipete, "Ba6", "Bxa6"}, {kiwipete, "de6", "dxe6"},
		{rivals, "Nbd2", "Nbd2"}, {rivals, "R1a3", "R1a3"}, {rivals, "b8=Q", "b8=Q+"}, {rivals, "b7b8n", "b8=N"}, {rivals, "b8R+", "b8=R+"},
		{rivals, "Nd2", "could be Nbd2 or Nfd2"}, {rivals, "b8", "could be b8=Q or"}, {rivals, "d4", "not a legal move"}, {rivals, "O-O", "not a legal move"},
		{"", "e5", "not a legal move"}, {"", "Nxf3", "not a legal move"}, {"", "e2e4q", "not a legal move"},
		{"", "e2eT", "is not a move"}, {"", "", "is not a move"}, {"", "♘f3", "is not a move"},
		{"4k3/8/8/8/8/8/P7/r3K3 w - - 0 30", "a3", "White is in check"},
	} {
		p := playMoves(t, c.fen, "")
		next, err := p.ParseAndPlay(c.text)
		if err != nil {
			if !strings.Contains(err.Error(), c.expected) || !strings.Contains(c.expected, " ") {
				t.Errorf("%q: %v, expected %q", c.text, err, c.expected)
			}
		} else if next.Last().SAN != c.expected {
			t.Errorf("%q reads as %s, expected %q", c.text, next.Last().SAN, c.expected)
		}
	}
}

var badFENs = []string{
	"", "8/8/8/8/8/8/8/8 w - - 0 1", "♔7/8/8/8/8/8/8/k7 w - - 0 1", "K7/8/8/8/8/8/8/k8 w - - 0 1",
	"KK6/8/8/8/8/8/8/k7 w - - 0 1", "KP6/8/8/8/8/8/8/k7 w - - 0 1", "Kk6/8/8/8/8/8/8/8 w - - 0 1",
	"K6R/8/8/8/8/8/8/7k w - - 0 1", "K7/8/8/8/8/8/8/k7 w K - 0 1", "K7/8/8/3P4/8/8/8/k7 w - e6 0 1",
	"K7/8/8/4p3/8/8/8/k7 w - e6 0 1", "K7/8/8/44/8/8/8/k7 w - - 0 1", "K7/8/8/8/8/8/8/k7 w - - 00 1", "K7/8/8/8/8/8/8/k7 w - - 0 0",
	"K7/8/8/8/8/8/8/k7 w  - 0 1", "QQQQQQBk/Q5RB/Q6Q/Q6Q/Q6Q/Q6Q/Q6Q/KQQQQQQQ w - - 0 1",
}

func TestParseFENRejectsInvalidInput(t *testing.T) {
	for _, fen := range badFENs {
		if _, err := board.ParseFEN(fen); err == nil {
			t.Errorf("%q is accepted", fen)
		}
	}
}

// A settlement relies on this: a FEN alone gives the same moves as the game did.
func TestFENRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		for p := board.Start(); p.Ending() == ""; {
			move := p.Moves()[rng.IntN(len(p.Moves()))]
			next, _ := p.Play(move)
			if read, err := p.ParseAndPlay(next.Last().SAN); err != nil || read.Last().UCI != move {
				t.Fatalf("%s: %s does not read as %s: %v", p.FEN(), next.Last().SAN, move, err)
			}
			p = next
			q, err := board.ParseFEN(p.FEN())
			if err != nil || q.InCheck() != p.InCheck() || q.Ply() != p.Ply() || !slices.Equal(q.Moves(), p.Moves()) {
				t.Fatalf("%s reads back differently: %v", p.FEN(), err)
			}
		}
	}
}

func FuzzPosition(f *testing.F) {
	for _, fen := range append(badFENs, kiwipete, "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1") {
		f.Add(fen, "O-O")
	}
	f.Fuzz(func(t *testing.T, fen, text string) {
		p, err := board.ParseFEN(fen)
		if err != nil {
			return
		}
		if next, err := p.ParseAndPlay(text); err == nil && !slices.Contains(p.Moves(), next.Last().UCI) {
			t.Fatalf("%q reads as %s, which is not legal", text, next.Last().UCI)
		}
		for _, move := range p.Moves() {
			if _, err := p.Play(move); err != nil {
				t.Fatal(err)
			}
		}
	})
}
