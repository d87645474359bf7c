package main

import (
	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/dice"
)

// choicesByFlag has the values that a shell completes.
var choicesByFlag = map[string][]string{
	"cut":   {string(dealing.CutByPhones), string(dealing.CutByDice), bingo.NoCutName},
	"game":  {bingo.Name, dice.Name, chess.Name},
	"rules": {string(ticket.Classic), string(ticket.Ball75), string(ticket.Ball90)},
}

func registerCompletions(cmd *cobra.Command) {
	for name, choices := range choicesByFlag {
		if cmd.Flags().Lookup(name) != nil {
			must.Get(0, cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
		}
	}
}
