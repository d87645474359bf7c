package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/node/store"
)

type ticketFlags struct {
	homeFlag
	sheet                 paperticket.Sheet
	rules, reprintSerials string
	deck, count           int
	out                   pathFlag
}

func newTicketsCommand() *cobra.Command {
	var f ticketFlags
	cmd := &cobra.Command{
		Use:   "tickets",
		Short: "Make paper bingo tickets to print",
		Long: `Write new paper tickets as a page that a browser prints on A4 or Letter. This
home remembers them, so use it on the night too, and register the sold serials
in its page.`,
		Example: "  tombola tickets --rules 90 --count 120 --out friday.html\n  tombola tickets --rules 90 --reprint '0001-KM to 0006-TX' --large --out large.html",
		Args:    requireNoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags := cmd.Flags()
			f.sheet.Format = ticket.Style(strings.ToLower(f.rules)).Format()
			if flags.Changed("deck") {
				f.sheet.Format.Deck = f.deck
			}
			switch err := paperticket.ValidateBatch(f.sheet.Format, f.count); {
			case err != nil:
				return wrapUsageError(err)
			case flags.Changed("reprint") && flags.Changed("count"):
				return usageErrorf("--count makes new tickets and --reprint repeats old ones; give one of them")
			case f.out == "" && isTerminal(os.Stdout):
				return usageErrorf("the tickets are a page for a browser; name its file, as in --out tickets.html")
			}
			return f.writeSheet(flags.Changed("reprint"))
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&f.count, "count", ticket.Strip, "how many new tickets to make")
	flags.StringVar(&f.rules, "rules", string(ticket.Ball90), "the `rules`: classic, 75 or 90")
	flags.IntVar(&f.deck, "deck", ticket.DefaultDeck, "the numbers in a classic deck")
	flags.BoolVar(&f.sheet.Large, "large", false, "large print, two tickets to a page")
	flags.StringVar(&f.sheet.Heading, "heading", "", "`text` to print on each ticket, such as the club's name")
	flags.StringVar(&f.reprintSerials, "reprint", "", "print these `serials` again, and make no new ones")
	flags.Var(&f.out, "out", "write the page to this new file (default: standard output)")
	f.register(flags)
	return cmd
}

// writeSheet writes the tickets. It opens the file first, so that an invalid --out
// consumes no serials.
func (f *ticketFlags) writeSheet(isReprint bool) error {
	home, err := f.resolveHome()
	if err != nil {
		return err
	}
	err = createOutputFile(string(f.out), 0o600, func(file *os.File) (err error) {
		f.sheet.Tickets, err = f.loadOrIssueTickets(home, isReprint)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(file)
		return cmp.Or(f.sheet.Write(out), out.Flush())
	})
	if err != nil && len(f.sheet.Tickets) > 0 && !isReprint {
		return fmt.Errorf("%w; print these tickets with --reprint %s", err, quoteShellWord(strings.Join(paperticket.FormatRanges(f.sheet.Tickets), ", ")))
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Tickets for %s: %s (%d in all). Open the page in a browser to print it.\n",
		f.sheet.Format.Describe(), strings.Join(paperticket.FormatRanges(f.sheet.Tickets), ", "), len(f.sheet.Tickets))
	return nil
}

func (f *ticketFlags) loadOrIssueTickets(home store.Home, isReprint bool) ([]paperticket.Ticket, error) {
	if isReprint {
		registry, err := paperticket.LoadRegistry(home)
		if err != nil {
			return nil, err
		}
		return registry.FindTickets(f.sheet.Format, f.reprintSerials)
	}
	registry, batch, err := paperticket.IssueBatch(home, f.sheet.Format, f.count)
	if err != nil {
		return nil, err
	}
	return registry.GenerateTickets(batch), nil
}
