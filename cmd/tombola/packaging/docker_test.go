package packaging

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/identity/cardtest"
)

func TestDocker(t *testing.T) {
	e := newDockerEngine(t)
	t.Logf("the image has %s bytes", e.runDocker("image", "inspect", "--format", "{{.Size}}", e.image))
	for name, test := range map[string]func(dockerEngine){
		"image":        testImage,
		"token":        testToken,
		"stop":         testStop,
		"mdns":         testMDNS,
		"two networks": testTwoNetworks,
		"announce":     testAnnounce,
		"restart":      testRestart,
		"compose":      testCompose,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(e.forSubtest(t))
		})
	}
}

const alicePeerFlag = " --peer /dns4/alice/tcp/4001"

func testImage(e dockerEngine) {
	expectEqual(e.t, "--version", e.mustRun(newOfflineRunCommand(e.image, "--version")...), "tombola version "+imageVersion)
	expectContains(e.t, e.mustRun(newOfflineRunCommand(e.image)...), "Usage:")
	requireSameVerdict(e.t, e.mustRun(newOfflineRunCommand(e.image, "demo", "--json", "--pace", "0", "--deadline", "2m")...))

	showCardCommand := newOfflineRunCommand("--volume", e.createVolume("home")+":/data", e.image, "card", "show")
	expectEqual(e.t, "the next container's card", e.mustRun(showCardCommand...), e.mustRun(showCardCommand...))
}

func testToken(e dockerEngine) {
	// With no reader, a module that loads finds no token.
	e.expectFailure(1, "no card found by", newOfflineRunCommand(e.image, "card", "show", "--card", "pkcs11:?module-name=opensc-pkcs11")...)

	hsm, alice := cardtest.NewSoftHSM(e.t), cardtest.SelfSigned(e.t, cardtest.Holder{Name: "alice"})
	hsm.AddToken("alice", alice)
	tokenDir := filepath.Dir(hsm.Conf)
	e.mustRun("chmod", "-R", "a+rwX", tokenDir)
	out := e.mustRun(newOfflineRunCommand("--volume", tokenDir+":"+tokenDir, "--env", "SOFTHSM2_CONF="+hsm.Conf, "--env", "TOMBOLA_PIN="+cardtest.PIN, e.toolsImage,
		"open", "solo", "--card", "auto", "--yes", "--auto", "--json", "--players", "0", "--play", "--pace", "0", "--deadline", "2m")...)
	requireSameVerdict(e.t, out)
	expectEqual(e.t, "the seat's card", parseEvents(out, "seated")[0].Fingerprint, fmt.Sprintf("%x", sha256.Sum256(alice.Cert.Raw)))
}

// healthCheck is the health check command in docs/containers.md.
const healthCheck = `exec 3<>/dev/tcp/127.0.0.1/9100 && printf "GET /healthz HTTP/1.0\r\n\r\n" >&3 && grep -qx ok <&3`

func testStop(e dockerEngine) {
	lan := []string{e.createNetwork("lan")}
	alice := e.startNode(nodeSpec{"alice", lan, nil, "open friday --players 1 --pace 1m --metrics 127.0.0.1:9100"})
	bob := e.startNode(nodeSpec{"bob", lan, nil, "join friday" + alicePeerFlag})
	waitingNode := e.startNode(nodeSpec{"carol", lan, nil, "join saturday"})
	bob.waitForEvent("begin")
	waitingNode.waitForEvent("listening")

	expectContains(e.t, e.runDocker("exec", alice.id, "cat", "/proc/1/status"), "Uid:\t10001\t10001\t10001\t10001")
	expectContains(e.t, readFile(e.t, filepath.Join(e.dir, "docs", "containers.md")), healthCheck)
	e.runDocker("exec", alice.id, "bash", "-c", healthCheck)
	e.expectFailure(1, "refused", "docker", "exec", bob.id, "bash", "-c", healthCheck)

	// A node that exceeded the timeout of docker stop would be killed, and exit with status 137.
	for _, c := range []container{bob, alice, waitingNode} {
		e.runDocker("stop", "-t", "30", c.id)
		c.waitForSuccess()
	}
}

// The network has IPv6 too, since Docker's rules for an internal network can drop
// IPv4 multicast.
func testMDNS(e dockerEngine) {
	subnet := fmt.Sprintf("fd00:%x:%x::/64", rand.N(1<<16), rand.N(1<<16))
	lan := []string{e.createNetwork("lan", "--ipv6", "--subnet", subnet)}
	nodes := []container{e.startNode(nodeSpec{"alice", lan, nil, "open friday --players 2"})}
	for _, nick := range []string{"bob", "carol"} {
		nodes = append(nodes, e.startNode(nodeSpec{nick, lan, nil, "join friday"}))
	}
	e.waitForSameVerdict(nodes...)
}

// Only carol is on both networks, and she is the only static peer.
func testTwoNetworks(e dockerEngine) {
	west, east := []string{e.createNetwork("west")}, []string{e.createNetwork("east")}
	carol := e.startNode(nodeSpec{"carol", slices.Concat(west, east), nil, "join friday --no-mdns"})
	peer := []string{"--env", "TOMBOLA_PEER=/dns4/carol/tcp/4001", "--env", "TOMBOLA_NO_MDNS=true"}
	alice := e.startNode(nodeSpec{"alice", west, peer, "open friday"})
	bob := e.startNode(nodeSpec{"bob", west, peer, "join friday"})
	dave := e.startNode(nodeSpec{"dave", east, peer, "join friday"})
	alice.waitForEvent("listening")
	dave.waitForLinks("alice-bob", "alice-carol", "bob-carol", "carol-dave")
	e.waitForSameVerdict(alice, bob, carol, dave, e.startNode(nodeSpec{"erin", east, peer, "join friday"}))
}

// A TCP forwarder simulates a host that publishes the ports of alice, bob and
// carol. dave, on the outer network, has alice's port as his static peer. He
// connects to bob, who announces his published port, but not to carol.
func testAnnounce(e dockerEngine) {
	inside, outside := []string{e.createNetwork("inside")}, []string{e.createNetwork("outside")}
	e.startContainer("host", slices.Concat(inside, outside), "--entrypoint", "sh", e.toolsImage, "-c", `
		socat TCP-LISTEN:5001,fork TCP:alice:4001 &
		socat TCP-LISTEN:5002,fork TCP:bob:4001 &
		socat TCP-LISTEN:5003,fork TCP:carol:4001`)
	alice := e.startNode(nodeSpec{"alice", inside, nil, "open friday"})
	bob := e.startNode(nodeSpec{"bob", inside, nil, "join friday --announce /dns4/host/tcp/5002" + alicePeerFlag})
	carol := e.startNode(nodeSpec{"carol", inside, nil, "join friday" + alicePeerFlag})
	dave := e.startNode(nodeSpec{"dave", outside, nil, "join friday --peer /dns4/host/tcp/5001"})
	alice.waitForEvent("listening")
	alice.waitForLinks("alice-bob", "alice-carol", "alice-dave", "bob-carol", "bob-dave")
	e.waitForSameVerdict(alice, bob, carol, dave, e.startNode(nodeSpec{"erin", inside, nil, "join friday" + alicePeerFlag}))
}

// A table of two cannot open a ball without both, so it ends only if the new
// container resumes the old one's seat.
func testRestart(e dockerEngine) {
	lan, home := []string{e.createNetwork("lan")}, []string{"--volume", e.createVolume("bob") + ":/data"}
	alice := e.startNode(nodeSpec{"alice", lan, nil, "open friday --players 1 --pace 400ms"})
	bob := nodeSpec{"bob", lan, home, "join friday --out friday.tombola" + alicePeerFlag}
	first := e.startNode(bob)
	first.waitForEvent("ball")
	e.runDocker("kill", first.id)
	expectEqual(e.t, "the killed node's status", e.runDocker("wait", first.id), "137")
	if len(parseEvents(first.readLogs(), "verdict")) > 0 {
		e.t.Fatal("the game ended before the node was killed")
	}
	second := e.startNode(bob)
	requireSameVerdict(e.t, alice.waitForSuccess(), second.waitForSuccess(), e.mustRun(newOfflineRunCommand(append(home, e.image, "audit", "--json", "friday.tombola")...)...))
}

func testCompose(e dockerEngine) {
	program := []string{"docker", "compose"}
	if _, err := e.tryRun("docker", "compose", "version"); err != nil {
		program = []string{"docker-compose"}
		requirePrograms(e.t, program...)
	}
	newComposeCommand := func(args string) []string {
		return slices.Concat(program, []string{"-p", e.prefix, "-f", "compose.yaml", "-f", "cmd/tombola/packaging/testdata/compose.yaml"}, strings.Fields(args))
	}
	sh := e.withEnv(e.baseImageArgs...).withEnv("VERSION="+imageVersion, "BUILD_NETWORK="+selectBuildNetwork(), "TOMBOLA_JSON=true", "TOMBOLA_PACE=0", "TOMBOLA_DEADLINE=2m")
	sh.runOnCleanup(newComposeCommand("down --volumes --rmi local")...)

	var games [2]event
	for i := range games {
		out := sh.mustRun(newComposeCommand("run --rm alice")...)
		games[i] = requireSameVerdict(e.t, out)
		if seated := parseEvents(out, "seated"); len(seated) != 5 {
			e.t.Fatalf("seated events are %+v, expected 5", seated)
		}
		players := strings.Fields(e.runDocker("ps", "--all", "--quiet", "--filter", "label=com.docker.compose.project="+e.prefix))
		expectEqual(e.t, "the players' status", e.runDocker(append([]string{"wait"}, players...)...), "0\n0\n0\n0")
	}
	if slices.Equal(games[0].Balls, games[1].Balls) {
		e.t.Error("the second run has the same balls as the first")
	}
	audit := sh.mustRun(newComposeCommand("run --rm --no-deps alice audit friday.tombola")...)
	expectEqual(e.t, "the transcript's balls", fmt.Sprint(requireSameVerdict(e.t, audit).Balls), fmt.Sprint(games[1].Balls))
	expectEqual(e.t, "the network's Internal field", e.runDocker("network", "inspect", "--format", "{{.Internal}}", e.prefix+"_default"), "true")
	sh.withEnv("TOMBOLA_RULES=invalid-rules").expectFailure(2, "invalid-rules", newComposeCommand("run --rm --no-deps alice")...)
}
