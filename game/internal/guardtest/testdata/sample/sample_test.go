package sample

import (
	"testing"

	"github.com/tombola-p2p/tombola/game/gametest"
)

type fixture struct{ text string }

func (f *fixture) Validate() error {
	_, err := Validate(f.text)
	return err
}

func TestForgedNumber(t *testing.T) {
	setText := func(text string) func(*fixture) { return func(f *fixture) { f.text = text } }
	gametest.Run(t, func(*testing.T) *fixture { return &fixture{"2"} }, []gametest.Case[*fixture]{
		{"not a number", "invalid syntax", setText("x")},
		{"negative (-1)", "out of range", setText("-1")},
		{"too large", "out of range", setText("5")},
		{"no name", "no name", setText("1")},
		{"odd", "odd", setText("3")},
	})
}
