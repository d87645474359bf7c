// Package uci runs a chess engine that implements the Universal Chess Interface. It does
// not validate moves; the caller must.
package uci

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// An Engine is a running engine. It is not safe for concurrent use, and after
// an error it can only be closed.
type Engine struct {
	cmd         *exec.Cmd
	cancel      context.CancelFunc
	stdin       io.Writer
	outputLines chan string
}

// Start runs command, a program and its arguments, and waits for "uciok". TOMBOLA_
// variables are removed from the engine's environment, because they can hold a PIN or a
// table's secret.
func Start(ctx context.Context, command []string) (*Engine, error) {
	processCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e := &Engine{cmd: exec.CommandContext(processCtx, command[0], command[1:]...), cancel: cancel, outputLines: make(chan string)}
	e.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "TOMBOLA_") })
	e.cmd.WaitDelay = quitTimeout
	stdin, stdinErr := e.cmd.StdinPipe()
	stdout, stdoutErr := e.cmd.StdoutPipe()
	e.stdin = stdin
	e.cmd.Cancel = func() error { return errors.Join(e.sendLines("stop", "quit"), stdin.Close()) }
	err := errors.Join(stdinErr, stdoutErr)
	if err == nil {
		err = e.cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, fmt.Errorf("cannot start engine %s: %w", command[0], err)
	}
	go e.readOutput(processCtx, stdout)
	if _, err := e.sendRequest(ctx, responseTimeout, "uciok", "uci"); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *Engine) readOutput(ctx context.Context, stdout io.Reader) {
	defer close(e.outputLines)
	for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
		select {
		case e.outputLines <- scanner.Text():
		case <-ctx.Done():
		}
	}
}

func (e *Engine) sendLines(lines ...string) error {
	_, err := io.WriteString(e.stdin, strings.Join(lines, "\n")+"\n")
	return err
}

// sendRequest sends lines, and returns the fields of the first output line whose first
// field is expected. It fails after responseLimit.
func (e *Engine) sendRequest(ctx context.Context, responseLimit time.Duration, expected string, lines ...string) ([]string, error) {
	_ = e.sendLines(lines...) // an engine that has exited also closes stdout, which is reported below
	timeout := time.After(responseLimit)
	for {
		select {
		case line, open := <-e.outputLines:
			if !open {
				return nil, fmt.Errorf("the engine %s stopped before it sent %q; check that it implements UCI", e.cmd.Args[0], expected)
			}
			if fields := strings.Fields(line); len(fields) > 0 && fields[0] == expected {
				return fields, nil
			}
		case <-timeout:
			return nil, fmt.Errorf("the engine %s did not send %q within %v; check that it implements UCI", e.cmd.Args[0], expected, responseLimit)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// NewGame sends "ucinewgame" and waits until the engine is ready.
func (e *Engine) NewGame(ctx context.Context) error {
	_, err := e.sendRequest(ctx, responseTimeout, "readyok", "ucinewgame", "isready")
	return err
}

// RequestMove returns the engine's best move after moves, searching for moveTime. Moves
// are in UCI notation.
func (e *Engine) RequestMove(ctx context.Context, moves []string, moveTime time.Duration) (string, error) {
	position := "position startpos"
	if len(moves) > 0 {
		position += " moves " + strings.Join(moves, " ")
	}
	fields, err := e.sendRequest(ctx, moveTime+responseTimeout, "bestmove", position, fmt.Sprint("go movetime ", max(1, moveTime.Milliseconds())))
	if err != nil {
		return "", err
	}
	if len(fields) < 2 {
		return "", nil
	}
	return fields[1], nil
}

// Close asks the engine to quit, and kills it if it does not.
func (e *Engine) Close() {
	e.cancel()
	_ = e.cmd.Wait() // how it ended changes nothing now
}
