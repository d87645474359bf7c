package main

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/jsonout"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node"
)

// jsonFlag is --json.
type jsonFlag struct{ json bool }

func (f *jsonFlag) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.json, "json", false, "print one JSON object a line")
}

// newPrinter returns the printer for standard output. See [tui.NewRenderers] for
// includeHistory.
func (f *jsonFlag) newPrinter(includeHistory bool) tui.Printer {
	if f.json {
		return jsonout.Printer{Out: os.Stdout}
	}
	return tui.PlainPrinter{Out: os.Stdout, Renderers: tui.NewRenderers(includeHistory)}
}

func printEvents[E game.Event](printer tui.Printer, events []E) error {
	for _, event := range events {
		if err := printer.Print(time.Now(), event); err != nil {
			return err
		}
	}
	return nil
}

// displayFlags select the output format and the transcript file.
type displayFlags struct {
	jsonFlag
	out pathFlag
}

func (f *displayFlags) register(flags *pflag.FlagSet) {
	f.jsonFlag.register(flags)
	flags.Var(&f.out, "out", "keep the table's transcript in this file")
}

func (f *displayFlags) validate() error { return validateTranscriptPath(string(f.out)) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A displayOptions says how a session is displayed.
type displayOptions struct {
	input         tui.InputMode   // with [tui.TableGameInput], the node serves a finished table until the user exits
	otherSessions []*node.Session // see [tui.Console.OtherSessions]
	// hasPage keeps the node running if the table is called off, so that its page can go to another.
	hasPage bool
	// mayPromptLater keeps a read of the terminal from outlasting the session, where it would consume a PIN.
	mayPromptLater bool
	// hasGuestsOrPaper reports whether the seat holds tickets for others. It may be nil.
	hasGuestsOrPaper func() bool
}

// streamEvents prints a session's events and executes the user's input, until the
// table is over or the user exits. An exit before the first roster frees the seat,
// unless that would discard its guests or sold paper tickets.
func (f *displayFlags) streamEvents(ctx context.Context, session *node.Session, options displayOptions) (err error) {
	exitCtx, exit := context.WithCancel(ctx)
	defer exit()
	// The stream outlasts exitCtx, so that it shows the departure.
	streamCtx, stopStream := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStream()
	var isSeatKept atomic.Bool
	defer func() { // runs after the live view has closed
		if isSeatKept.Load() {
			_ = f.newPrinter(false).Print(time.Now(), newSeatKeptNotice(session.Snapshot().IsOwner)) // it fails after SIGHUP
		}
	}()
	defer context.AfterFunc(exitCtx, func() {
		defer stopStream()
		if options.shouldKeepSeatBeforeRoster(session.Snapshot().TableState) {
			isSeatKept.Store(true)
			return
		}
		departIfNotBegun(streamCtx, session)
	})()

	stream := eventStream{session: session, printer: f.newPrinter(false), options: options, verdictsByRound: map[int]*game.Verdict{}}
	plain, isPlain := stream.printer.(tui.PlainPrinter)
	console := &tui.Console{Session: session, Mode: options.input, OtherSessions: options.otherSessions, HasPage: options.hasPage, Exit: exit}
	if isPlain && isTerminal(os.Stdout) && isTerminal(os.Stdin) && os.Getenv("TERM") != "dumb" {
		view := tui.NewLiveView(streamCtx, plain, console)
		defer func() { err = errors.Join(err, view.Close()) }()
		stream.printer, stream.isLive = view, true
	} else {
		if options.input != tui.NoInput && !options.mayPromptLater {
			console.Handler, console.Printer = options.input.SelectHandler(tui.NewRenderers(false)[session.Charter().Game]), stream.printer
			go console.ReadCommands(streamCtx, openStandardInput())
		}
		go tui.ReportSeatStatus(streamCtx, session, stream.printer)
	}
	if f.out != "" {
		finish := startTranscriptWriter(streamCtx, session, string(f.out), stream.printer)
		defer func() { err = errors.Join(err, finish()) }()
	}
	if isPlain && session.Nick() != "" {
		stream.printer = &tui.HistoryFilter{Printer: stream.printer, Session: session}
	}
	return stream.printUntilEnd(streamCtx)
}

// shouldKeepSeatBeforeRoster reports whether table has no roster, and a departure that the
// user has not requested would discard the seat's guests or sold paper tickets.
func (o displayOptions) shouldKeepSeatBeforeRoster(table game.TableState) bool {
	if table.HasRoster || table.IsLeaving || table.IsEnding || table.IsCalledOff {
		return false
	}
	return o.hasGuestsOrPaper != nil && o.hasGuestsOrPaper()
}

// newSeatKeptNotice says how to resume a seat that was kept, and how to give it up.
func newSeatKeptNotice(isOpener bool) tui.Notice {
	if isOpener {
		return tui.Notice{Text: "The table is kept, with its guests and paper tickets. Run the same command to resume it. To call it off, resume it and type end."}
	}
	return tui.Notice{Text: "Your seat is kept, with its guests and paper tickets. Run the same command to resume it. To give it up, resume it and type leave."}
}

// departureTimeout bounds the delay of an exit before the first roster.
const departureTimeout = 5 * time.Second

// departIfNotBegun frees the seat if the table has no roster, since it would
// otherwise begin with an absent seat.
func departIfNotBegun(ctx context.Context, session *node.Session) {
	if session.Snapshot().HasRoster {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, departureTimeout)
	defer cancel()
	_ = session.Depart(ctx) // the node exits in any case, and the opener can remove the seat
}
