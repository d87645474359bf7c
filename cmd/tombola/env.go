package main

import (
	"os"
	"strings"

	"github.com/spf13/pflag"
)

// Secrets have no flag, since other users can read a command's arguments.
const (
	pinVariable    = "TOMBOLA_PIN"
	secretVariable = "TOMBOLA_SECRET"
)

// applyEnvironment sets each flag that the command line omits from its TOMBOLA_ variable.
func applyEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "TOMBOLA_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" || f.Changed || err != nil || f.Name == "help" || f.Name == "version" {
			return
		}
		switch setErr := flags.Set(f.Name, value); {
		case setErr == nil:
		case f.Value.Type() == "bool":
			err = usageErrorf("%s must be true or false, not %q", name, value)
		default:
			err = usageErrorf("%s: %w", name, setErr)
		}
	})
	return err
}
