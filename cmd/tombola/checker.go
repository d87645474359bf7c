package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web"
)

func newCheckerCommand() *cobra.Command {
	var outputPath pathFlag
	cmd := &cobra.Command{
		Use:   "checker",
		Short: "Write the offline checker for guests' receipts",
		Long: `Write one HTML file that checks a bingo guest's receipt in any browser, with no
network. Every node that has a page also serves it at /checker.`,
		Example: "  tombola checker --out checker.html",
		Args:    requireNoArgs,
		RunE: func(*cobra.Command, []string) error {
			if outputPath == "" && isTerminal(os.Stdout) {
				return usageErrorf("the checker is a page for a browser; name its file, as in --out checker.html")
			}
			html, err := web.BuildChecker()
			if err != nil {
				return err
			}
			if err := writeNewFile(string(outputPath), html); err != nil {
				return err
			}
			if outputPath != "" {
				fmt.Fprintf(os.Stderr, "Wrote %s. Open it in a browser, and choose a receipt.\n", outputPath)
			}
			return nil
		},
	}
	cmd.Flags().Var(&outputPath, "out", "write the checker to this new file (default: standard output)")
	return cmd
}
