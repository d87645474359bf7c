package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/crypto/identity/token"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/p2p"
)

// promptLine reads a line from the terminal, unless ctx ends first.
func promptLine(ctx context.Context, prompt string, isHidden bool) (string, error) {
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprint(os.Stderr, prompt)
	var line []byte
	readResult := make(chan error, 1)
	go func() {
		var err error
		if isHidden {
			line, err = term.ReadPassword(fd)
			fmt.Fprintln(os.Stderr)
		} else {
			line, err = bufio.NewReader(os.Stdin).ReadBytes('\n')
		}
		readResult <- err
	}()
	select {
	case err := <-readResult:
		return strings.TrimRight(string(line), "\r\n"), err
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		_ = term.Restore(fd, state) // or the shell would be left without echo
		return "", ctx.Err()
	}
}

func promptYesNo(ctx context.Context, question string) (bool, error) {
	answer, err := promptLine(ctx, question+" [y/N] ", false)
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", err
}

func promptSecret(ctx context.Context, canPrompt bool) (p2p.Secret, error) {
	if !canPrompt || !isTerminal(os.Stdin) {
		return "", usageErrorf("--private needs the table's secret, and cannot ask for it here; set %s", secretVariable)
	}
	secretText, err := promptLine(ctx, "The table's secret: ", true)
	if err != nil {
		return "", err
	}
	return p2p.ParseSecret(secretText)
}

// A terminalPrompter prompts the holder of a smart card. It implements [token.Prompter].
type terminalPrompter struct {
	ctx        context.Context
	isEnabled  bool // prompts are allowed
	hasConsent bool // to send the certificate
}

func openToken(uri string, h terminalPrompter) (identity.Signer, error) {
	t, err := token.Open(uri, h)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (h terminalPrompter) canPrompt() bool { return h.isEnabled && isTerminal(os.Stdin) }

func (h terminalPrompter) PIN(label string) (string, error) {
	if pin := os.Getenv(pinVariable); pin != "" {
		return pin, nil
	}
	if !h.canPrompt() {
		return "", fmt.Errorf("card %s needs its PIN, and this run cannot prompt; set %s", label, pinVariable)
	}
	return promptLine(h.ctx, "PIN for "+label+": ", true)
}

func (h terminalPrompter) ConfirmLastTry(label string) (bool, error) {
	if !h.canPrompt() {
		return false, fmt.Errorf("one more wrong PIN locks card %s, so none was tried; run this in a terminal, without --auto", label)
	}
	return promptYesNo(h.ctx, "One more wrong PIN locks card "+label+". Try it?")
}

func (terminalPrompter) Notify(message string) { fmt.Fprintln(os.Stderr, message) }

// askConsent prints what a certificate discloses and to whom, and returns an error
// unless the user agrees to send it.
func (h terminalPrompter) askConsent(c identity.Signer, charter *game.Charter) error {
	if !h.hasConsent && !h.canPrompt() {
		return fmt.Errorf("your card's certificate names %s and would go to everyone at the table; nothing was sent: see it with `tombola card show`, and agree with --yes", c.Certificate().Holder())
	}
	fmt.Fprintln(os.Stderr, "Your card's certificate discloses:")
	for _, field := range c.Certificate().DisclosedFields() {
		fmt.Fprintf(os.Stderr, "  %s: %s\n", field.Label, field.Value)
	}
	fmt.Fprintf(os.Stderr, "It goes to every node at table %s, to anyone who watches it, and into every transcript, for good.\n", charter.Name)
	if h.hasConsent {
		return nil
	}
	agreed, err := promptYesNo(h.ctx, "Send it?")
	if err == nil && !agreed {
		return errors.New("nothing was sent; without --card you play with a software card, which tells only your nick")
	}
	return err
}
