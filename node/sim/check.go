package sim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
)

type scopedSlot struct {
	scope game.Hash
	game.Slot
}

// checkSent records m's slot, and checks that an honest seat signs one message per slot,
// across all its restarts.
func (s *Simulation) checkSent(n *Node, m *game.Message) {
	slot := scopedSlot{m.Scope, m.Slot()}
	if before, signed := s.signedIDs[slot]; signed && before != m.ID && n.IsHonest {
		s.Failf("%s equivocates at %+v", n.Nick, m.StepID)
	}
	s.signedIDs[slot] = m.ID
}

// checkEvent fails the simulation if e convicts an honest seat or, unless MayFork
// is set, gives a round a second result. It records each round's result.
func (s *Simulation) checkEvent(n *Node, e game.Event) {
	switch e := e.(type) {
	case game.Conviction:
		if slices.ContainsFunc(s.Nodes, func(n *Node) bool { return n.IsHonest && n.Nick == e.Nick }) {
			s.Failf("G4: %s convicts honest %s: %s", n.Nick, e.Nick, e.Detail)
		}
	case game.Report:
		v := e.BaseVerdict()
		if v.Status == game.Unfinished || v.Status == game.Abandoned || s.MayFork {
			return
		}
		if first, known := s.results[v.Round]; v.Status == game.Forked || (known && first != v.ResultHash) {
			s.Failf("G5: round %d has two results, and %s reads %s", v.Round, n.Nick, v.Status)
		}
		s.results[v.Round] = v.ResultHash
	}
}

// Transcript returns the file that a node would export now.
func (n *Node) Transcript() []byte {
	var file bytes.Buffer
	must.Succeed(n.Table().Transcript().Write(&file, n.Secret))
	return file.Bytes()
}

// CheckAudit audits a node's transcript with its lines shuffled and some
// repeated, which must give the node's own verdicts.
func (n *Node) CheckAudit() error {
	lines := bytes.SplitAfter(n.Transcript(), []byte("\n"))
	lines = append(lines, lines[1:1+len(lines)/4]...)
	n.simulation.Rand.Shuffle(len(lines)-1, func(i, j int) { lines[i+1], lines[j+1] = lines[j+1], lines[i+1] })
	audit, err := game.Audit(bytes.NewReader(bytes.Join(lines, nil)), n.simulation.config.Games)
	if err != nil {
		return err
	}
	expectedStatus := game.AuditIncomplete
	if n.Table().IsOver() && !n.Table().IsEndUnproven() {
		expectedStatus = game.AuditComplete
	}
	if audit.Status != expectedStatus && (audit.Status != game.AuditForked || !n.simulation.MayFork) {
		return fmt.Errorf("G6: %s's transcript is %s: %s", n.Nick, audit.Status, audit.Reason)
	}
	if audit.Status == game.AuditForked && len(audit.Changes)+len(audit.OtherRosters) > 0 {
		return nil // of rival successors, the order of the lines selects one
	}
	if live, audited := encodeReportsWithoutReason(n.Table().BuildReports()), encodeReportsWithoutReason(audit.Reports); live != audited {
		return fmt.Errorf("G6: %s reports\n%s\nand its transcript gives\n%s", n.Nick, live, audited)
	}
	return nil
}

// encodeReportsWithoutReason clears the Reason of each unfinished report in
// place, and returns reports as JSON. That Reason depends on which of an
// equivocator's messages came first.
func encodeReportsWithoutReason(reports []game.Report) string {
	for _, r := range reports {
		if v := r.BaseVerdict(); v.Status == game.Unfinished {
			v.Reason = ""
		}
	}
	return string(must.Get(json.Marshal(reports)))
}
