package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
	"github.com/tombola-p2p/tombola/discovery/netlab"
)

func TestRootsFlagAdmitsTokensAndSoftwareCards(t *testing.T) {
	t.Parallel()
	c, hsm := newTestCluster(t), cardtest.NewSoftHSM(t)
	root := cardtest.NewCA(t, "Club root")
	ca := root.Intermediate("Club members")
	issueCard := func(name, serial string, key cardtest.KeyType) *cardtest.Identity {
		return ca.Issue(cardtest.Holder{Name: name, Serial: serial, Key: key})
	}
	alice := issueCard("Alice", "1", cardtest.RSA2048)
	citizen, _ := hsm.AddCitizenCard(ca, cardtest.Holder{Name: "Dave", Serial: "BI12345678", Key: cardtest.RSA2048})
	tokens := map[string]string{
		"alice": hsm.AddToken("alice", alice),
		"bob":   hsm.AddToken("bob", issueCard("Bob", "2", cardtest.P256)),
		"carol": hsm.AddToken("carol", issueCard("Carol", "3", cardtest.P384)),
		"dave":  citizen,
	}
	issueCard("Erin", "5", cardtest.P256).WriteCard(filepath.Join(c.homeDir("erin"), "card.pem"))
	issueCard("Alice", "1", cardtest.P256).WriteCard(filepath.Join(c.homeDir("alicia"), "card.pem"))
	revoked := issueCard("Frank", "6", cardtest.P256)
	revoked.WriteCard(filepath.Join(c.homeDir("frank"), "card.pem"))
	ca.Revoke(revoked.Cert)
	roots := c.writeFile("roots.pem", string(ca.Bundle()))

	startNode := func(nick, pin string, args ...string) *process {
		cmd := c.buildCommand(nil, nick, append(args, "--auto")...)
		if cmd.env = []string{"SOFTHSM2_CONF=" + hsm.Conf, pinVariable + "=" + pin}; tokens[nick] != "" {
			cmd.args = append(cmd.args, "--card", tokens[nick])
		}
		return cmd.start(t)
	}
	nodes := map[string]*process{"alice": startNode("alice", cardtest.PIN, "open", "friday", "--yes", "--roots", roots, "--deck", "16", "--pace", "0", "--deadline", "2m")}
	joinArgs := []string{"join", "friday", "--peer", nodes["alice"].waitForAddr()}
	consentArgs := append(slices.Clip(joinArgs), "--yes")

	startNode("zed", "", joinArgs...).requireFailure("trust roots")
	startNode("frank", "", joinArgs...).requireFailure("revoked")
	startNode("alicia", "", joinArgs...).requireFailure("holder already has a seat, as alice")
	startNode("dave", cardtest.PIN, joinArgs...).requireFailure("nothing was sent")
	startNode("dave", "", consentArgs...).requireFailure(pinVariable)
	startNode("dave", "000000", consentArgs...).requireFailure("wrong PIN")
	if log := startTombola(t, "log", "friday", "--home", c.homeDir("alice")).requireSuccess().stdoutText(); strings.Count(log, "asks for a seat") != 1 {
		t.Fatalf("log has a Join from a rejected card, expected only the opener's:\n%s", log)
	}

	// The card signs only the Join. A restarted node needs neither the card nor the PIN.
	firstRun := startNode("dave", cardtest.PIN, consentArgs...)
	firstRun.waitForEvent("seated", 2)
	if firstRun.kill(); !strings.Contains(firstRun.stderrText(), "BI12345678") || !strings.Contains(firstRun.stderrText(), "every transcript") {
		t.Errorf("stderr lacks the serial number or the disclosure warning:\n%s", firstRun.stderrText())
	}
	tokens["dave"] = "pkcs11:token=gone?module-path=/no/such/module.so"
	nodes["dave"] = startNode("dave", "", joinArgs...)
	for _, nick := range []string{"bob", "carol", "erin"} {
		nodes[nick] = startNode(nick, cardtest.PIN, consentArgs...)
	}
	c.requireSameVerdict(nodes).requireValidWin(t).expectAbsent(t)

	players := startTombola(t, "players", c.transcriptPath("erin")).requireSuccess().stdoutText()
	cardShow := command{env: []string{"SOFTHSM2_CONF=" + hsm.Conf}, args: []string{"card", "show", "--card", tokens["alice"], "--json"}}.start(t).requireSuccess()
	if fingerprint := decodeEvent[struct{ Fingerprint string }](t, cardShow.waitForEvent("card", 1)).Fingerprint; !strings.Contains(players, fingerprint) {
		t.Errorf("players output lacks fingerprint %s:\n%s", fingerprint, players)
	}
	cardList := command{env: cardShow.env, args: []string{"card", "list", "--card", citizen}}.start(t).requireSuccess().stdoutText()
	if !strings.Contains(cardList, "--card 'pkcs11:") || !strings.Contains(cardList, "Refused:") {
		t.Errorf("card list output lacks a PKCS #11 URI or a refused key:\n%s", cardList)
	}
	err := filepath.WalkDir(c.dir, func(path string, _ os.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), cardtest.PIN) {
			t.Errorf("file %s contains the PIN", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAdmitAndCallersAllowlists(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	cardOutput := startTombola(t, "card", "show", "--home", c.homeDir("carol"), "--nick", "carol").requireSuccess().stdoutText()
	fingerprintList := "\ufeff# Friday\r\n" + strings.ToUpper(cardOutput[len(cardOutput)-65:len(cardOutput)-1]) + "\r\n\r\n"
	bobCertificate, _ := os.ReadFile(c.writeCardList("bob"))
	admitPath := c.writeFile("admit.txt", fingerprintList+string(bobCertificate))
	alice := c.startNode("alice", "open", "friday", "--auto", "--players", "2", "--deck", "8", "--pace", "0", "--deadline", "2m", "--admit", admitPath, "--callers", c.writeCardList("bob"))
	c.startNode("dave", "join", "friday", "--peer", alice.waitForAddr()).requireFailure("not on the table's admission list")
	nodes := map[string]*process{"alice": alice}
	for _, nick := range []string{"bob", "carol"} {
		nodes[nick] = c.startNode(nick, "join", "friday", "--auto", "--peer", alice.waitForAddr(), "--callers", c.writeCardList("alice", "bob"))
	}
	c.requireSameVerdict(nodes).requireValidWin(t)
	if caller := decodeEvent[struct{ Caller string }](t, alice.waitForEvent("begin", 1)).Caller; caller != "bob" {
		t.Errorf("caller is %s, expected bob", caller)
	}
}

func TestPrivateTableRequiresSecret(t *testing.T) {
	t.Parallel()
	c, lab := newTestCluster(t), netlab.New(t)
	network := lab.AddNetwork()
	startNode := func(nick, secret string, args ...string) *process {
		cmd := c.buildCommand(lab.AddHost(network), nick, args...)
		cmd.env = []string{secretVariable + "=" + secret}
		return cmd.start(t)
	}
	type tableFields struct{ Secret, Command, ID string }
	alice := startNode("alice", "", "open", "friday", "--private", "--auto", "--players", "1", "--deck", "8", "--pace", "0", "--deadline", "2m")
	opened := decodeEvent[tableFields](t, alice.waitForEvent("table", 1))
	if opened.Command != "tombola join friday --private" || strings.Count(opened.Secret, "-") != 7 {
		t.Fatalf("table event is %+v, expected a --private join command and an 8-word secret", opened)
	}
	alice.kill()
	if alice = alice.restart(); decodeEvent[tableFields](t, alice.waitForEvent("table", 1)) != opened {
		t.Fatal("table ID, secret or join command changed after a restart")
	}

	hostWithoutSecret := lab.AddHost(network)
	for _, env := range [][]string{nil, {secretVariable + "=some other long passphrase"}} {
		for _, subcommand := range []string{"join", "watch"} {
			args := []string{subcommand, "friday", "--home", c.homeDir("eve"), "--wait", "2s", "--peer", alice.waitForAddr()}
			command{host: hostWithoutSecret, env: env, args: args}.start(t).requireFailure("(seen: none)")
		}
	}
	bob := startNode("bob", strings.ToUpper(strings.ReplaceAll(opened.Secret, "-", " ")), "join", "friday", "--auto")
	c.requireSameVerdict(map[string]*process{"alice": alice, "bob": bob}).requireValidWin(t)
	if transcript, _ := os.ReadFile(c.transcriptPath("bob")); strings.Contains(string(transcript)+bob.stdoutText()+bob.stderrText(), opened.Secret) {
		t.Error("bob's transcript, stdout or stderr contains the secret")
	}
}
