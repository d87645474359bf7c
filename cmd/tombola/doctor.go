package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/doctor"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/store"
)

type checkEvent struct{ doctor.Finding }

func (checkEvent) EventName() string { return "check" }

func newDoctorCommand() *cobra.Command {
	var network netFlags
	var card cardFlags
	var output jsonFlag
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the network and the card, and say what to do about each fault",
		Long: `Check the interfaces, multicast, the port, each --peer and the card, and say what
to do about each fault. Give it the flags that you play with, while another
machine has a table open.`,
		Args: requireNoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := network.buildNodeConfig(func() (p2p.Secret, error) { return promptSecret(cmd.Context(), true) })
			if err != nil {
				return err
			}
			findings := append(doctor.Run(cmd.Context(), cfg.Net), checkCard(cfg.Home, card.uri))
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return printFindings(findings, output)
		},
	}
	card.register(cmd.Flags())
	output.register(cmd.Flags())
	network.register(cmd.Flags())
	return cmd
}

// checkCard checks that the card opens. It prompts for no PIN and creates no card.
func checkCard(home store.Home, uri string) doctor.Finding {
	f := doctor.Finding{Check: "card", Status: doctor.OK}
	var c identity.Signer
	_, err := os.Stat(home.CardPath())
	switch {
	case uri != "":
		c, err = openToken(uri, terminalPrompter{})
		f.Fix = "see what the readers hold with `tombola card list`, or play without --card"
	case errors.Is(err, fs.ErrNotExist):
		f.Detail = "there is no software card yet; the first game makes one"
		return f
	default:
		c, err = home.LoadOrCreateCard("")
		f.Fix = "restore the file from a copy, or move it away to get a new card"
	}
	if err != nil {
		f.Status, f.Detail = doctor.Fail, addHint(err).Error()
		return f
	}
	cert := c.Certificate()
	f.Detail, f.Fix = fmt.Sprintf("%s, %s, fingerprint %.16s", cert.Holder(), cert.KeyType(), cert.Fingerprint()), ""
	return f
}

func printFindings(findings []doctor.Finding, output jsonFlag) (err error) {
	failedCount := 0
	for _, f := range findings {
		if f.Status == doctor.Fail {
			failedCount++
		}
		if output.json {
			err = output.newPrinter(false).Print(time.Now(), checkEvent{f})
		} else {
			text := fmt.Sprintf("%-4s  %s: %s\n", f.Status, f.Check, identity.Printable(f.Detail))
			if f.Fix != "" {
				text += fmt.Sprintf("      Fix: %s\n", identity.Printable(f.Fix))
			}
			_, err = fmt.Print(text)
		}
		if err != nil {
			return err
		}
	}
	if failedCount > 0 {
		return fmt.Errorf("%d of %d checks failed", failedCount, len(findings))
	}
	return nil
}
