package main

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/token"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/store"
)

// cardFlags select the user's nick and card.
type cardFlags struct{ nick, uri string }

func (f *cardFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.nick, "nick", "", "your `name` at the table (default: the one on your card)")
	flags.StringVar(&f.uri, "card", "", "use a smart card: auto, or a PKCS #11 `URI` (default: the software card)")
}

func (f *cardFlags) parseNick() (string, error) {
	if f.nick == "" {
		return "", nil
	}
	nick, err := wire.CleanName(f.nick)
	if err != nil {
		return "", usageErrorf("invalid --nick %q: %w", f.nick, err)
	}
	return nick, nil
}

// loadSoftwareCard returns the home's software card, which it creates if there is
// none, and the nick to use.
func (f *cardFlags) loadSoftwareCard(home store.Home) (*identity.Software, string, error) {
	nick, err := f.parseNick()
	if err == nil {
		err = home.CreateDir()
	}
	if err != nil {
		return nil, "", err
	}
	c, err := home.LoadOrCreateCard(cmp.Or(nick, generateNick()))
	if err != nil {
		return nil, "", err
	}
	cardNick := deriveNick(c.Certificate().Holder())
	return c, cmp.Or(nick, cardNick, generateNick()), nil
}

// findTokenNick returns the default nick for the key that uri selects, or "" if
// there is none. It needs no PIN. A resumed seat needs no token, so only opening
// the token reports an error.
func findTokenNick(uri string) string {
	entries, _ := token.List(uri)
	for _, entry := range entries {
		if entry.UnusableErr == nil {
			return deriveNick(entry.Holder)
		}
	}
	return ""
}

// deriveNick returns the longest prefix of holder that is a valid nick, or "".
func deriveNick(holder string) string {
	runes := []rune(strings.ReplaceAll(holder, "#", " "))
	for length := len(runes); length > 0; length-- {
		if nick, err := wire.CleanName(string(runes[:length])); err == nil {
			return nick
		}
	}
	return ""
}

// generateNick returns the login name with a random suffix, since all containers
// have the same login name.
func generateNick() string {
	var digits [2]byte
	rand.Read(digits[:])
	suffix := "-" + hex.EncodeToString(digits[:])
	if u, err := user.Current(); err == nil {
		login := u.Username[strings.LastIndex(u.Username, `\`)+1:] // Windows puts the domain first
		if nick, err := wire.CleanName(login + suffix); err == nil {
			return nick
		}
	}
	return "player" + suffix
}

// A cardEvent describes a card, or a key in a reader.
type cardEvent struct {
	Holder         string               `json:"holder"`
	Key            string               `json:"key"`
	Fingerprint    identity.Fingerprint `json:"fingerprint"`
	Token          string               `json:"token,omitempty"`
	URI            string               `json:"uri,omitempty"`
	UnusableReason string               `json:"refused,omitempty"`
}

func (cardEvent) EventName() string { return "card" }

func newCardCommand() *cobra.Command {
	var home homeFlag
	var card cardFlags
	var output jsonFlag
	loadCertificate := func() (*identity.Certificate, error) {
		if card.uri != "" {
			t, err := openToken(card.uri, terminalPrompter{})
			if err != nil {
				return nil, err
			}
			return t.Certificate(), nil
		}
		h, err := home.resolveHome()
		if err != nil {
			return nil, err
		}
		c, _, err := card.loadSoftwareCard(h)
		if err != nil {
			return nil, err
		}
		return c.Certificate(), nil
	}
	cmd := &cobra.Command{
		Use: "card", Short: "Show, export or list cards", Args: requireArgs(0, 0, "show, export or list"),
		RunE: func(*cobra.Command, []string) error { return usageErrorf("card needs one of show, export or list") },
	}
	cmd.AddCommand(&cobra.Command{
		Use: "show", Short: "Print this node's card and its SHA-256 fingerprint", Args: requireNoArgs,
		RunE: func(*cobra.Command, []string) error {
			cert, err := loadCertificate()
			if err != nil {
				return err
			}
			return printCard(cert, output, card.uri != "")
		},
	}, &cobra.Command{
		Use: "export", Short: "Print its certificate as PEM, without the key", Args: requireNoArgs,
		RunE: func(*cobra.Command, []string) error {
			cert, err := loadCertificate()
			if err == nil {
				_, err = os.Stdout.Write(cert.PEM())
			}
			return err
		},
	}, &cobra.Command{
		Use: "list", Short: "List the keys in the card readers", Args: requireNoArgs,
		RunE: func(*cobra.Command, []string) error { return listCards(cmp.Or(card.uri, token.Auto), output) },
	})
	home.register(cmd.PersistentFlags())
	card.register(cmd.PersistentFlags())
	output.register(cmd.PersistentFlags())
	return cmd
}

func printCard(cert *identity.Certificate, output jsonFlag, isSmartCard bool) error {
	e := cardEvent{Holder: cert.Holder(), Key: cert.KeyType(), Fingerprint: cert.Fingerprint()}
	if output.json {
		return output.newPrinter(false).Print(time.Now(), e)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Holder:      %s\nKey:         %s\nFingerprint: %s\n", e.Holder, e.Key, e.Fingerprint)
	if isSmartCard {
		// As comments, so that this output is still a list for --admit.
		text.WriteString("# The certificate discloses:\n")
		for _, field := range cert.DisclosedFields() {
			fmt.Fprintf(&text, "#   %s: %s\n", field.Label, field.Value)
		}
	}
	_, err := fmt.Print(text.String())
	return err
}

func listCards(uri string, output jsonFlag) error {
	entries, err := token.List(uri)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		e := cardEvent{Holder: entry.Holder, Key: entry.Key, Fingerprint: entry.Fingerprint, Token: entry.Token, URI: entry.URI}
		details := fmt.Sprintf("Fingerprint: %s\n  Use:         --card %s", e.Fingerprint, quoteShellWord(e.URI))
		if entry.UnusableErr != nil {
			e.UnusableReason = entry.UnusableErr.Error()
			details = "Refused:     " + e.UnusableReason
		}
		if output.json {
			err = output.newPrinter(false).Print(time.Now(), e)
		} else {
			_, err = fmt.Printf("%s: %s\n  Holder:      %s\n  %s\n", e.Token, e.Key, e.Holder, details)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
