package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game"
)

type (
	nextFrameMsg struct{}
	lastFrameMsg struct{}
)

// A screenModel is the part of a [LiveView] that is redrawn in place. It
// implements [tea.Model].
type screenModel struct {
	ctx           context.Context
	console       *Console
	replies       strings.Builder // that console has printed for the present line
	renderer      Renderer
	status        seatStatus
	editor        lineEditor
	width, height int
	uncutCode     string // in the last frame
	isLastFrame   bool
	frame         string
}

func (m *screenModel) Init() tea.Cmd { return func() tea.Msg { return nextFrameMsg{} } }

func (m *screenModel) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
		}
	case tea.KeyPressMsg:
		return m, m.handleKey(msg)
	case tea.PasteMsg:
		m.editor.insertText(msg.Content)
	case nextFrameMsg:
		m.renderFrame()
		return m, tea.Tick(frameInterval, func(time.Time) tea.Msg { return nextFrameMsg{} })
	case lastFrameMsg:
		m.isLastFrame = true
		m.renderFrame()
		return m, tea.Quit
	}
	return m, nil
}

func (m *screenModel) View() tea.View { return tea.NewView(m.frame) }

// handleKey applies key, and returns a command that prints the replies to a line, if any.
func (m *screenModel) handleKey(key tea.KeyPressMsg) tea.Cmd {
	if name := key.String(); name == "ctrl+c" || (name == "q" && m.console.Session.Snapshot().IsDone) {
		m.console.Exit()
		return nil
	}
	if m.console.Mode == NoInput {
		return nil
	}
	defer m.renderFrame()
	line := m.editor.handleKey(key)
	if line == "" {
		return nil
	}
	m.editor.errorText = ""
	m.replies.Reset()
	if err := m.console.executeLine(m.ctx, line); err != nil {
		m.editor.errorText = identity.Printable(formatSentence(err.Error()))
	}
	if m.replies.Len() == 0 {
		return nil
	}
	return tea.Println(strings.TrimSuffix(m.replies.String(), "\n"))
}

// renderFrame sets m.frame from the session's present snapshot.
func (m *screenModel) renderFrame() {
	snapshot := m.console.Session.Snapshot()
	if code := findUncutCode(snapshot); code != m.uncutCode {
		m.uncutCode, m.editor.errorText = code, "" // an error about a roll no longer applies
	}
	wrap := lipgloss.NewStyle().Width(m.width)
	header := "\n" + wrap.Render(m.renderHeader(snapshot.TableState))
	footer := wrap.Render(m.renderFooter(snapshot))
	parts := []string{header}
	if snapshot.HasRoster {
		// The board yields, because a frame that is taller than the terminal loses its top.
		height := m.height - lipgloss.Height(header) - lipgloss.Height(footer) - 1
		parts = append(parts, lipgloss.NewStyle().MaxHeight(max(1, height)).Render(m.renderer.RenderBoard(snapshot, m.width, height-1)))
	}
	m.frame = strings.Join(append(parts, footer), "\n") + "\n"
}

// renderHeader returns the table's name, trust model, seats and applicants.
func (m *screenModel) renderHeader(table game.TableState) string {
	title := bold.Render(table.Charter.Name) + faint.Render("#"+table.ID.Code())
	if table.Charter.RoundCount > 1 && !table.IsDone {
		title += fmt.Sprintf("  round %d of %d", table.Round, table.Charter.RoundCount)
	}
	title += faint.Render("  " + FormatCount(m.console.Session.Stats().PeerCount, "other node") + " reachable")
	lines := []string{title, faint.Width(m.width).Render(table.TrustModel), renderSeats(table)}
	var applicants []string
	for _, application := range table.Applicants {
		if application.NeedsApproval {
			applicants = append(applicants, application.Nick+highlight.Render(" (needs approval)"))
		} else if table.HasRoster {
			applicants = append(applicants, application.Nick+faint.Render(selectSeatChangeTexts(table.Charter.Game).applicantLabel))
		}
	}
	if len(applicants) > 0 && !table.IsDone {
		lines = append(lines, "Asking for a seat: "+joinNames(applicants))
	}
	return strings.Join(lines, "\n")
}

// renderFooter returns what the table is waiting for, the commands that apply, and the input line.
func (m *screenModel) renderFooter(snapshot game.Snapshot[game.State]) string {
	if m.isLastFrame {
		return ""
	}
	var lines []string
	if status := m.renderStatus(snapshot); status != "" {
		lines = append(lines, status)
	}
	if m.console.Mode == NoInput || snapshot.IsLeaving || (snapshot.IsDone && len(m.editor.text) == 0) {
		return strings.Join(lines, "\n")
	}
	if m.editor.errorText != "" {
		lines = append(lines, alert.Width(m.width).Render(m.editor.errorText))
	}
	commands := "Commands: " + m.console.formatApplicableCommands(snapshot) + "."
	if snapshot.HasRoster && snapshot.IsSeated && m.console.Mode != CutInput {
		commands += " Ctrl-C keeps the seat."
	}
	lines = append(lines, faint.Width(m.width).Render(commands), "> "+string(m.editor.text)+bold.Reverse(true).Render(" "))
	return strings.Join(lines, "\n")
}

// renderStatus returns the most urgent of what the user must decide or wait for, or "".
func (m *screenModel) renderStatus(snapshot game.Snapshot[game.State]) string {
	ownStatus, prompt := m.status.describe(snapshot.TableState), cmp.Or(formatPrompt(m.console.Handler, snapshot), m.console.formatCutStatus(snapshot))
	var status string
	switch {
	case snapshot.IsDone:
		return faint.Render("The table is over. Press q to leave.")
	case ownStatus != "":
		status = ownStatus
	case snapshot.MissingNicks != nil:
		return alert.Width(m.width).Render(formatStall(snapshot.Round, snapshot.MissingNicks))
	case snapshot.ForcedBy != "":
		return alert.Width(m.width).Render(formatConsentRequest(game.ConsentNeeded{ForcedBy: snapshot.ForcedBy}))
	case snapshot.NeedsConsent:
		return alert.Width(m.width).Render(formatConsentRequest(game.ConsentNeeded{Joined: snapshot.LastChange.Joined}))
	case prompt != "":
		status = prompt
	case snapshot.Waiting.For != "":
		status = formatSentence(snapshot.Waiting.String())
	}
	if snapshot.IsEnding {
		status = strings.TrimSpace(status + " This is the last round.")
	}
	return status
}

// renderSeats lists the taken seats, and the count of free ones.
func renderSeats(table game.TableState) string {
	var names []string
	for seat, player := range table.Players {
		var labels []string
		if table.IsSeated && seat == table.Seat {
			labels = append(labels, "you")
		}
		if player.Role != game.RolePlayer {
			labels = append(labels, string(player.Role))
		}
		style := lipgloss.NewStyle()
		if slices.ContainsFunc(table.Convictions, func(c game.Conviction) bool { return c.Nick == player.Nick }) {
			style, labels = alert, append(labels, "convicted")
		} else if player.Status != "seated" {
			labels = append(labels, player.Status)
		}
		name := style.Render(player.Nick)
		if len(labels) > 0 {
			name += faint.Render(" (" + joinNames(labels) + ")")
		}
		names = append(names, name)
	}
	if table.FreeSeatCount > 0 {
		names = append(names, faint.Render(FormatCount(table.FreeSeatCount, "free seat")))
	}
	return joinNames(names)
}
