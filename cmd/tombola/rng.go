package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// rngFlags are the flags of rng.
type rngFlags struct {
	lineCount, seed uint64
	lineFormat
	digest string
	out    pathFlag
}

func newRNGCommand() *cobra.Command {
	f := rngFlags{lineCount: 10, columnCount: 1, limit: math.MaxUint64}
	cmd := &cobra.Command{
		Use:   "rng",
		Short: "Run the signidice generator",
		Long: `Run the generator behind dice, roulette and slots, for someone who tests it.
Each line is one whole exchange: a bet, the house's RSA signature, its check, and
draws from the signature's digest.`,
		Example: `  tombola rng --count 1000 --range 37 --seed 1
  tombola rng --binary --columns 65536 | dieharder -g 200 -d 0`,
		Args: requireNoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context(), cmd.Flags()) },
	}
	flags := cmd.Flags()
	flags.Var(uintRangeFlag{&f.lineCount, 0, math.MaxUint64}, "count", "how many lines; --binary has no end unless this is given")
	flags.Var(uintRangeFlag{&f.columnCount, 1, signidice.MaxDraws}, "columns", "how many numbers on a line, separated by tabs")
	flags.Var(uintRangeFlag{&f.limit, 1, math.MaxUint64}, "range", "numbers are from 0 up to this, which is left out")
	flags.BoolVar(&f.raw, "raw", false, "print each 256-bit digest in decimal, and draw nothing")
	flags.BoolVar(&f.binary, "binary", false, "write each number as 8 bytes, big-endian, or with --raw each digest as 32")
	flags.Var(uintRangeFlag{&f.seed, 0, math.MaxUint64}, "seed", "give the same output on every run and machine (default: random)")
	flags.StringVar(&f.digest, "digest", "", "skip the exchange, and print --count draws from this digest, in `hex`")
	flags.Var(&f.out, "out", "write to this file, and show progress")
	return cmd
}

func (f *rngFlags) run(ctx context.Context, flags *pflag.FlagSet) error {
	for _, pair := range [][2]string{{"raw", "columns"}, {"raw", "range"}, {"binary", "range"}, {"digest", "raw"}, {"digest", "seed"}, {"digest", "columns"}} {
		isSet := func(name string) bool { return flags.Changed(name) && flags.Lookup(name).Value.String() != "false" }
		if isSet(pair[0]) && isSet(pair[1]) {
			return usageErrorf("--%s has no meaning with --%s; leave one out", pair[1], pair[0])
		}
	}
	lines, err := f.newLineSource(flags)
	if err != nil {
		return err
	}
	switch {
	case f.out != "":
		return f.writeFile(ctx, lines)
	case f.binary && isTerminal(os.Stdout):
		return usageErrorf("--binary would garble this terminal; pipe it, or add --out")
	}
	return f.writeLines(ctx, os.Stdout, lines, func(uint64) {})
}

// writeFile writes lines to --out. It does not overwrite a transcript, which
// TOMBOLA_OUT may be set to.
func (f *rngFlags) writeFile(ctx context.Context, lines lineSource) error {
	path := string(f.out)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		old, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		isTranscript := game.IsTranscript(old)
		old.Close()
		if isTranscript {
			return usageErrorf("--out %s holds a game's transcript; name another file", path)
		}
	}
	progress := progressReporter{file: path, totalCount: f.lineCount, isTerminal: isTerminal(os.Stderr), lastPrintTime: time.Now()}
	return replaceOutputFile(path, func(file *os.File) error {
		defer progress.finish()
		err := f.writeLines(ctx, file, lines, progress.update)
		if errors.Is(err, context.Canceled) {
			return nil // an interrupt is the only end of an unbounded run, so its output is kept
		}
		return err
	})
}

// newLineSource returns a generator for each line.
func (f *rngFlags) newLineSource(flags *pflag.FlagSet) (lineSource, error) {
	isUnbounded := f.binary && !flags.Changed("count")
	if flags.Changed("digest") {
		seed, err := hex.DecodeString(f.digest)
		if err != nil || len(seed) != len(signidice.Seed{}) {
			return nil, usageErrorf("--digest must be 64 hexadecimal digits, not %.80q", f.digest)
		}
		if isUnbounded {
			f.lineCount = signidice.MaxDraws
		}
		if f.lineCount > signidice.MaxDraws {
			return nil, usageErrorf("a digest gives %d draws before it repeats; lower --count from %d", signidice.MaxDraws, f.lineCount)
		}
		return newDigestLineSource(signidice.Seed(seed), f.lineCount), nil
	}
	if isUnbounded {
		f.lineCount = math.MaxUint64
	}
	seed := rand.Text()
	if flags.Changed("seed") {
		seed = strconv.FormatUint(f.seed, 10)
	}
	e, err := newExchange(game.Secret(wire.HashWithDomain("rng", []byte(seed))))
	if err != nil {
		return nil, err
	}
	return e.newLineSource(f.lineCount), nil
}

// A progressReporter prints the count of written lines to standard error:
// in place on a terminal, and otherwise one line at each interval.
type progressReporter struct {
	file                  string
	doneCount, totalCount uint64
	isTerminal            bool
	lastPrintTime         time.Time
}

func (p *progressReporter) update(done uint64) {
	interval, end := 5*time.Second, "\n"
	if p.isTerminal {
		interval, end = 200*time.Millisecond, "\r"
	}
	p.doneCount = done
	if time.Since(p.lastPrintTime) >= interval {
		p.print(end)
	}
}

func (p *progressReporter) finish() { p.print("\n") }

func (p *progressReporter) print(end string) {
	text := fmt.Sprintf("%d lines", p.doneCount)
	if p.totalCount != math.MaxUint64 && p.totalCount > 0 {
		text = fmt.Sprintf("%d of %d lines (%.0f%%)", p.doneCount, p.totalCount, math.Floor(100*float64(p.doneCount)/float64(p.totalCount)))
	}
	fmt.Fprintf(os.Stderr, "%s: %s%s", p.file, text, end)
	p.lastPrintTime = time.Now()
}
