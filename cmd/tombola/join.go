package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/p2p"
)

func newJoinCommand() *cobra.Command {
	return configureJoinCommand((*node.Node).Join, &cobra.Command{
		Use:   "join NAME[#CODE]",
		Short: "Find a table and take a seat",
		Long: `Find a table and take a seat. Letter case does not matter in its name. After a
crash, the same command takes the seat back.`,
		Example: "  tombola join friday --nick alice",
	})
}

func newWatchCommand() *cobra.Command {
	return configureJoinCommand((*node.Node).Watch, &cobra.Command{
		Use:   "watch NAME[#CODE]",
		Short: "Check, store, relay and show a table, with no seat",
	})
}

// configureJoinCommand adds the flags and the action of join or watch to cmd.
func configureJoinCommand(openSession func(*node.Node, context.Context, node.Query, node.SeatOptions) (*node.Session, error), cmd *cobra.Command) *cobra.Command {
	var seat seatFlags
	var callers pathFlag
	cmd.Args = requireArgs(1, 1, "the table's name")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q, err := node.ParseQuery(args[0])
		if err != nil {
			return wrapUsageError(err)
		}
		if err := seat.validate(""); err != nil {
			return err
		}
		allowlist, err := parseFlagFile("callers", callers, identity.ParseList)
		if err != nil {
			return err
		}
		runner := nodeRunner{flags: &seat, openSession: func(ctx context.Context, n *node.Node, p node.SeatOptions) (*node.Session, error) {
			p.CallerAllowlist = allowlist
			return openSession(n, ctx, q, p)
		}}
		runner.followsReplacement = q.Code == "" && !seat.mayPromptForCard()
		return runner.run(cmd.Context(), func() (p2p.Secret, error) { return promptSecret(cmd.Context(), !seat.auto) })
	}
	// The page can go on to open a table, to which only --callers applies.
	seat.register(cmd.Flags(), func() (options catalog.TableOptions, err error) {
		options = catalog.DefaultTableOptions()
		options.Callers, err = parseFlagFile("callers", callers, identity.ParseList)
		return options, err
	})
	if cmd.Name() == "join" {
		cmd.Flags().BoolVar(&seat.witness, "witness", false, "dice, chess: take a witness's seat")
	} else {
		cmd.Flags().StringVar(&seat.relayAddr, "relay", "", "bingo, with --web: serve this node's copy of the guests' page for the seat with this guest `address`")
	}
	cmd.Flags().Var(&callers, "callers", "refuse a table that lets any other card call")
	return cmd
}
