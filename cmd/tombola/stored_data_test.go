package main

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

// soloTableArgs opens a table of one seat, which ends at once.
var soloTableArgs = []string{"open", "friday", "--auto", "--players", "0", "--play", "--deck", "8", "--pace", "0"}

func waitForTableID(p *process) string {
	p.t.Helper()
	return decodeEvent[struct{ ID string }](p.t, p.waitForEvent("table", 1)).ID
}

func (c testCluster) logPath(nick, tableID string) string {
	return filepath.Join(c.homeDir(nick), "tables", tableID+".log")
}

func requireContains(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Fatalf("output lacks %q:\n%s", substring, text)
		}
	}
}

func TestOutKeepsAnotherTablesTranscript(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	path := c.transcriptPath("alice")
	firstID := waitForTableID(c.startNode("alice", soloTableArgs...).requireSuccess())
	original := must.Get(os.ReadFile(path))
	exportArgs := []string{"history", "friday", "--home", c.homeDir("alice"), "--out", path}
	if text := startTombola(t, exportArgs...).requireSuccess().stderrText(); text != "" {
		t.Errorf("an export of the same table printed %q, expected nothing", text)
	}
	c.startNode("bob", soloTableArgs...).requireSuccess()
	for index, start := range []func() *process{
		func() *process { return c.startNode("alice", "open", "saturday") },
		func() *process { return startTombola(t, "demo", "--deck", "8", "--pace", "0", "--out", path) },
		func() *process {
			return startTombola(t, "history", "friday", "--home", c.homeDir("bob"), "--out", path)
		},
	} {
		must.Succeed(os.WriteFile(path, original, 0o600))
		keptName := "alice-" + firstID[:6] + []string{"", "-2", "-3"}[index] + ".tombola"
		p := start()
		p.waitUntil("the name "+keptName, func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), keptName) })
		p.kill()
		if !bytes.Equal(must.Get(os.ReadFile(filepath.Join(c.dir, keptName))), original) {
			t.Errorf("%v: %s differs from the first transcript", p.args, keptName)
		}
	}
}

func TestDamagedLogStopsEachCommandAndIsNotModified(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	opener := c.startNode("alice", "open", "friday")
	path := c.logPath("alice", waitForTableID(opener))
	opener.waitForEvent("seated", 1)
	opener.kill()
	original := must.Get(os.ReadFile(path))
	for _, offset := range []int{3, 30, 200, len(original) / 2, len(original) - 1} {
		damaged := bytes.Clone(original)
		damaged[offset] ^= 8
		must.Succeed(os.WriteFile(path, damaged, 0o600))
		for _, name := range []string{"open", "join", "watch"} {
			c.startNode("alice", name, "friday").requireFailure(path + " cannot be used")
		}
		for _, name := range []string{"history", "audit", "players", "log"} {
			p := startTombola(t, name, "friday", "--home", c.homeDir("alice"), "--json")
			p.requireFailure(path + " cannot be used")
			requireContains(t, p.stderrText(), "move it elsewhere")
		}
		requireContains(t, startTombola(t, "history", "--home", c.homeDir("alice")).requireSuccess().stderrText(), path)
		logs := must.Get(filepath.Glob(c.logPath("alice", "*")))
		if len(logs) != 1 || !bytes.Equal(must.Get(os.ReadFile(path)), damaged) {
			t.Fatalf("offset %d: logs are %v, expected only the damaged one, unchanged", offset, logs)
		}
	}
	must.Succeed(os.WriteFile(path, original[:len(original)-3], 0o600))
	if id := waitForTableID(opener.restart()); c.logPath("alice", id) != path {
		t.Errorf("after a torn tail the node is at table %s, expected the stored one", id)
	}
}

func TestHistoryIgnoresModificationTimes(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	var expectedIDs []string
	for range 3 {
		expectedIDs = slices.Insert(expectedIDs, 0, waitForTableID(c.startNode("alice", soloTableArgs...).requireSuccess()))
	}
	must.Succeed(os.CopyFS(c.homeDir("copy"), os.DirFS(c.homeDir("alice"))))
	must.Succeed(os.CopyFS(filepath.Join(c.homeDir("copy"), "tables"), os.DirFS("../../node/store/testdata/home1/tables")))
	releaseLog := must.Get(filepath.Glob("../../node/store/testdata/home1/tables/*.log"))[0]
	expectedIDs = append(expectedIDs, strings.TrimSuffix(filepath.Base(releaseLog), ".log"))
	for index, id := range expectedIDs {
		must.Succeed(os.Chtimes(c.logPath("copy", id), time.Time{}, time.Now().Add(time.Duration(index)*time.Hour)))
	}
	var ids []string
	for _, e := range startTombola(t, "history", "--json", "--home", c.homeDir("copy")).requireSuccess().listEvents("stored") {
		ids = append(ids, decodeEvent[struct{ ID string }](t, e).ID)
	}
	if !slices.Equal(ids, expectedIDs) {
		t.Errorf("history lists %v, expected %v", ids, expectedIDs)
	}
	exported := startTombola(t, "history", "friday", "--home", c.homeDir("copy")).requireSuccess().stdoutText()
	if exported != string(must.Get(os.ReadFile(c.transcriptPath("alice")))) {
		t.Error("history exports another table than the last one opened")
	}
	requireContains(t, startTombola(t, "audit", "friday", "--home", c.homeDir("copy")).requireSuccess().stdoutText(), "friday#"+expectedIDs[0][:6], "Audit: complete")
}

// playCertifiedChess plays a game at a --roots table, in which Alice Smith's card
// has the nick carol and wins by resignation. The token of Bob Jones has its default nick.
func playCertifiedChess(t *testing.T, c testCluster) {
	ca, hsm := cardtest.NewCA(t, "Club"), cardtest.NewSoftHSM(t)
	ca.Issue(cardtest.Holder{Name: "Alice Smith", Serial: "1", Key: cardtest.P256}).WriteCard(filepath.Join(c.homeDir("carol"), "card.pem"))
	uri := hsm.AddToken("bob", ca.Issue(cardtest.Holder{Name: "Bob Jones", Serial: "2", Key: cardtest.P256}))
	openInput := func(name, text string) *os.File {
		file := must.Get(os.Open(c.writeFile(name, text)))
		t.Cleanup(func() { file.Close() })
		return file
	}
	open := c.buildCommand(nil, "carol", "open", "match", "--game", "chess", "--roots", c.writeFile("roots.pem", string(ca.Bundle())))
	open.stdin = openInput("carol.txt", "e4\n")
	opener := open.start(t)
	joiner := command{
		args:  append([]string{"join", "match", "--json", "--yes", "--card", uri, "--home", c.homeDir("bob"), "--peer", opener.waitForAddr()}, loopbackFlags...),
		env:   []string{"SOFTHSM2_CONF=" + hsm.Conf, pinVariable + "=" + cardtest.PIN},
		stdin: openInput("bob.txt", "resign\n"),
	}.start(t)
	for _, p := range []*process{opener, joiner} {
		p.waitForEvent("verdict", 1)
	}
	must.Succeed(opener.cmd.Process.Signal(os.Interrupt))
	opener.requireSuccess()
}

func TestResultsNameTheCertifiedHolder(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	playCertifiedChess(t, c)
	audit := func(args ...string) string {
		return startTombola(t, append([]string{"audit"}, args...)...).requireSuccess().stdoutText()
	}
	const name = "carol [card: Alice Smith]"
	transcript := c.transcriptPath("carol")
	requireContains(t, audit(transcript), name+" wins", ": Bob Jones.")
	requireContains(t, audit(transcript, "--json"), `"card_holders":{"carol":"Alice Smith"}`, `"winner":"carol"`)
	requireContains(t, audit(transcript, "--pgn"), `CardHolder "Alice Smith"]`, ` "carol"]`, ` "Bob Jones"]`)
	settlement := c.writeFile("match.settlement", audit(transcript, "--settlement"))
	requireContains(t, audit(settlement), name+" wins", "Signed by "+name, "Signed by Bob Jones,")
	requireContains(t, audit(settlement, transcript, transcript), name+" wins", "Audit: complete")
	requireContains(t, startTombola(t, "players", transcript, "--json").requireSuccess().stdoutText(), `"holder":"Alice Smith"`, `"certified":true`)

	startTombola(t, "card", "show", "--home", c.homeDir("dave"), "--nick", "David").requireSuccess()
	c.startNode("dave", append(slices.Clip(soloTableArgs), "--admit", c.writeCardList("dave"))...).requireSuccess()
	requireContains(t, audit(c.transcriptPath("dave")), "won by dave [card: David]")
}

func TestFailedExportLeavesNoFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the test limits the file size with a POSIX shell")
	}
	t.Parallel()
	c := newTestCluster(t)
	playCertifiedChess(t, c)
	home := " --home " + c.homeDir("carol")
	for args, blockLimit := range map[string]string{
		"history match" + home: "1", "history match --pgn" + home: "0", "history match --settlement" + home: "1",
		"tickets" + home: "1", "rng --count 200 --seed 1": "1",
	} {
		outputDir := t.TempDir()
		commandLine := "tombola " + args + " --out " + filepath.Join(outputDir, "export")
		command{program: "sh", args: []string{"-c", "ulimit -f " + blockLimit + "; exec " + commandLine}}.start(t).requireFailure("file too large")
		if files := must.Get(os.ReadDir(outputDir)); len(files) > 0 {
			t.Errorf("%s left %v, expected no file", args, files)
		}
		command{program: "sh", args: []string{"-c", commandLine}}.start(t).requireSuccess()
	}
}

func TestDeriveNick(t *testing.T) {
	for holder, expected := range map[string]string{"Ana #2": "Ana 2", strings.Repeat("é", 40): strings.Repeat("é", 32), "#": ""} {
		if nick := deriveNick(holder); nick != expected {
			t.Errorf("deriveNick(%q) = %q, expected %q", holder, nick, expected)
		}
	}
}

func TestTwoTablesWithOneOutKeepBothTranscripts(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	var nodes []*process
	for _, nick := range []string{"alice", "bob"} {
		cmd := c.buildCommand(nil, nick, "open", "friday")
		cmd.args = append(cmd.args, "--out", c.transcriptPath("shared"))
		nodes = append(nodes, cmd.start(t))
		for deadline := time.Now().Add(testTimeout); len(must.Get(filepath.Glob(c.transcriptPath("shared*")))) < len(nodes); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s has written no transcript after %v", nick, testTimeout)
			}
		}
	}
	for _, p := range nodes {
		must.Succeed(p.cmd.Process.Signal(os.Interrupt))
		p.requireSuccess()
	}
	var output string
	for _, path := range must.Get(filepath.Glob(c.transcriptPath("shared*"))) {
		output += startTombola(t, "audit", path).requireSuccess().stdoutText()
	}
	requireContains(t, output, "friday#"+waitForTableID(nodes[0])[:6], "friday#"+waitForTableID(nodes[1])[:6])
}
