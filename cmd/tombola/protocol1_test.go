package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/store"
)

const protocol1Directory = "../../game/testdata/protocol1"

type auditSummary struct {
	Status   game.AuditStatus
	Code     string
	Messages int
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// copyProtocol1Home returns a writable copy of the sample home of that name.
func copyProtocol1Home(t *testing.T, name string) string {
	t.Helper()
	home := t.TempDir()
	if err := os.CopyFS(home, os.DirFS(filepath.Join(protocol1Directory, "homes", name))); err != nil {
		t.Fatal(err)
	}
	return home
}

// storeTranscript returns a new home that holds the table of the transcript at path.
func storeTranscript(t *testing.T, path string) (home, tableName string) {
	t.Helper()
	audit, err := auditFile(path)
	result := audit.Result
	if err != nil || result.Table == nil {
		t.Fatalf("%s is %s (%s): %v", path, result.Status, result.Reason, err)
	}
	home = t.TempDir()
	if err := store.NewHome(home).CreateDir(); err != nil {
		t.Fatal(err)
	}
	log, err := store.NewHome(home).CreateLog(store.Seat{}, result.Table.Messages())
	if err != nil {
		t.Fatal(err)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	return home, result.Table.Charter().Name
}

func TestProtocol1HomesExportIdenticalTranscripts(t *testing.T) {
	t.Parallel()
	for name, tableName := range map[string]string{
		"bingo-finished": "friday", "bingo-unfinished": "friday", "dice-finished": "friday", "chess-finished": "match",
	} {
		t.Run(name, func(t *testing.T) {
			home, exportPath := copyProtocol1Home(t, name), filepath.Join(t.TempDir(), "export.tombola")
			stored := startTombola(t, "history", "--home", home, "--json").requireSuccess().listEvents("stored")
			if len(stored) != 1 || decodeEvent[struct{ Name string }](t, stored[0]).Name != tableName {
				t.Errorf("history lists %d tables, expected only %s", len(stored), tableName)
			}
			startTombola(t, "history", tableName, "--home", home, "--out", exportPath).requireSuccess()
			if readFile(t, exportPath) != readFile(t, filepath.Join(protocol1Directory, name+".tombola")) {
				t.Error("exported transcript differs from the sample")
			}
		})
	}
}

func TestAuditNamesProtocol1AndItsWarnings(t *testing.T) {
	t.Parallel()
	for name, expected := range map[string]string{
		"bingo-unfair-mask.tombola": `Warning: round 1 was played for the unfair pattern "full house": mask 2 covers part of row 1`,
		"bingo-two-rosters.tombola": "Warning: the opener also signed roster ",
		"chess-late.settlement":     "Audit: complete",
	} {
		path := filepath.Join(protocol1Directory, name)
		if output := startTombola(t, "audit", path).requireSuccess().stdoutText(); !strings.Contains(output, expected) || !strings.Contains(output, "uses protocol 1") {
			t.Errorf("audit of %s lacks %q or the protocol:\n%s", name, expected, output)
		}
		event := startTombola(t, "audit", "--json", path).requireSuccess().waitForEvent("audit", 1)
		if fields := decodeEvent[map[string]any](t, event); fields["protocol"] != 1.0 ||
			(fields["warnings"] != nil) != strings.Contains(name, "mask") || (fields["other_rosters"] != nil) != strings.Contains(name, "rosters") {
			t.Errorf("audit event of %s is %s", name, event.raw)
		}
	}
}

func TestAuditOfUnknownVersionFails(t *testing.T) {
	t.Parallel()
	auditor := startTombola(t, "audit", "--json", newTestCluster(t).writeFile("future", "tombola transcript 2\n"))
	auditor.requireFailure("upgrade tombola")
	if status := decodeEvent[game.AuditResult](t, auditor.waitForEvent("audit", 1)).Status; status != game.AuditUnsupported {
		t.Errorf("status is %s, expected unsupported", status)
	}
}

func TestProtocol1SeatIsListedButNotResumed(t *testing.T) {
	t.Parallel()
	home := copyProtocol1Home(t, "bingo-unfinished")
	run := func(args ...string) *process {
		return startTombola(t, slices.Concat(args, []string{"--home", home, "--wait", "200ms", "--json"}, loopbackFlags)...)
	}
	run("join", "friday").requireFailure("uses protocol 1, and this tombola plays only protocol 2")
	if len(run("log", "friday").requireSuccess().listEvents("action")) == 0 || len(run("players", "friday").requireSuccess().listEvents("player")) != 2 {
		t.Error("log or players does not list the stored table")
	}
	table := run("open", "friday", "--new", "--nick", "alice").waitForEvent("table", 1)
	if fields := decodeEvent[map[string]any](t, table); fields["protocol"] != 2.0 || fields["resumed"] != false {
		t.Errorf("table event is %s, expected a new table of protocol 2", table.raw)
	}
}

func TestPageShowsProtocol1Table(t *testing.T) {
	browser, c := webtest.StartBrowser(t), newTestCluster(t)
	if err := os.Rename(copyProtocol1Home(t, "bingo-unfinished"), c.homeDir("alice")); err != nil {
		t.Fatal(err)
	}
	page := browser.OpenTab(c.startWebNode("alice").waitForURLs().URL, webtest.Laptop)
	page.Click(`nav [href="#history"]`)
	page.WaitForText("main", "Protocol 1: it can be checked, but not resumed")
	page.WaitUntil(`!document.querySelector(".resume")`)
	page.Click(".examine")
	page.WaitForText("#finding", "uses protocol 1")
	for name, expected := range map[string]string{"bingo-unfair-mask": "unfair pattern", "bingo-two-rosters": "also signed another roster"} {
		path, err := filepath.Abs(filepath.Join(protocol1Directory, name+".tombola"))
		if err != nil {
			t.Fatal(err)
		}
		page.UploadFile("#upload", path)
		page.WaitForText("#finding", expected)
	}
}

func TestProtocol1TablesKeepAuditCodeThroughStore(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(protocol1Directory, "*.tombola"))
	if len(paths) == 0 {
		t.Fatalf("%s has no transcript", protocol1Directory)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			recorded := strings.Split(strings.TrimSpace(readFile(t, path+".jsonl")), "\n")
			var expected auditSummary
			if err := json.Unmarshal([]byte(recorded[len(recorded)-1]), &expected); err != nil {
				t.Fatal(err)
			}
			home, tableName := storeTranscript(t, path)
			exportPath := filepath.Join(home, "export.tombola")
			startTombola(t, "history", tableName, "--home", home, "--out", exportPath).requireSuccess()

			auditor := startTombola(t, "audit", "--json", exportPath)
			if exitCode := auditor.waitForExit(); (exitCode == 0) != (expected.Status == game.AuditComplete) {
				t.Errorf("exit code is %d for status %s", exitCode, expected.Status)
			}
			actual := decodeEvent[auditSummary](t, auditor.waitForEvent("audit", 1))
			if actual != expected {
				t.Errorf("audit is %+v, expected %+v", actual, expected)
			}
			if verdictCount := len(auditor.listEvents("verdict")); verdictCount != len(recorded)-1 {
				t.Errorf("audit has %d verdicts, expected %d", verdictCount, len(recorded)-1)
			}
		})
	}
}
