package game

import (
	"errors"
	"fmt"
	"slices"
)

// A Command is a request from a seat's user, engine or host. Each game defines
// its own, which its [Player] executes.
type Command interface {
	CommandName() string
}

// A Setting is a Command that stays in force until another of the same name
// replaces it. The machine accepts one before the seat has a player.
type Setting interface {
	Command
	IsSetting()
}

// StartEarly makes the opener close the first roster with the seats that are taken.
type StartEarly struct{}

// RemoveSeat makes the opener free a seat from the next round on, or refuse an applicant.
type RemoveSeat struct{ Nick string }

// AdmitApplicant is the opener's approval of an [Application].
type AdmitApplicant struct{ Nick string }

// ChangeSettings makes the opener replace [Charter.Settings] from the next round on.
type ChangeSettings struct{ Settings []byte }

// EndSeries makes the opener end the table after the round in progress. Before
// the first roster, it calls the table off.
type EndSeries struct{}

// Continue ends a wait that only the user may end. A restarted seat signs without
// a sync, a seat consents to a new roster, or the opener forces a successor.
type Continue struct{}

// Leave makes the seat depart. The node may exit once [Machine.HasLeft].
type Leave struct{}

// FollowAlways makes the seat play under any roster without [ConsentNeeded].
type FollowAlways struct{}

// StopWaiting makes a node that is cut off emit the verdict of its round now, as
// it would after the caller timeout. It signs nothing.
type StopWaiting struct{}

// CommandName implements [Command].
func (StopWaiting) CommandName() string { return "stop-waiting" }

// CommandName implements [Command].
func (StartEarly) CommandName() string { return "start" }

// CommandName implements [Command].
func (RemoveSeat) CommandName() string { return "remove" }

// CommandName implements [Command].
func (AdmitApplicant) CommandName() string { return "admit" }

// CommandName implements [Command].
func (ChangeSettings) CommandName() string { return "settings" }

// CommandName implements [Command].
func (EndSeries) CommandName() string { return "end" }

// CommandName implements [Command].
func (Continue) CommandName() string { return "continue" }

// CommandName implements [Command].
func (Leave) CommandName() string { return "leave" }

// CommandName implements [Command].
func (FollowAlways) CommandName() string { return "follow-always" }

// ErrNotPlaying rejects a game's command from a watcher, or before the roster.
var ErrNotPlaying = errors.New("only a seat can do that, once the table has begun")

// An UnknownCommandError rejects a command that is not for this seat's role or game.
type UnknownCommandError struct{ Command Command }

func (e *UnknownCommandError) Error() string {
	return fmt.Sprintf("command %q is not available to this seat", e.Command.CommandName())
}

// SubmitCommand validates command and queues it for the next [Machine.Step].
// A rejected command has no effect.
func (m *Machine) SubmitCommand(command Command) error {
	switch command.(type) {
	case StartEarly, RemoveSeat, AdmitApplicant, ChangeSettings, EndSeries:
		return m.submitOwnerCommand(command)
	case Continue:
		return m.submitContinue()
	case Leave:
		m.submitLeave()
		return nil
	case StopWaiting:
		m.emitter.stoppedRound = m.Round()
		return nil
	case FollowAlways:
		m.presence.followsAlways = true
		return nil
	}
	setting, isSetting := command.(Setting)
	if player := m.Player(); player != nil {
		if err := player.SubmitCommand(m.Round(), command); err != nil {
			return err
		}
	} else if !isSetting || m.signingKey == nil {
		return ErrNotPlaying
	}
	if isSetting {
		m.settings = slices.DeleteFunc(m.settings, func(old Setting) bool { return old.CommandName() == setting.CommandName() })
		m.settings = append(m.settings, setting)
		m.seatingPlayer = nil // the next one receives the new settings
	}
	return nil
}

// applySettings submits the settings to a new player.
func (m *Machine) applySettings(player Player) {
	for _, setting := range m.settings {
		_ = player.SubmitCommand(m.Round(), setting) // it may be for a role that the seat did not get
	}
}
