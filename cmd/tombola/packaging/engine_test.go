package packaging

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var runBuildTests = flag.Bool("builds", false, "run the tests that build the program, its archives and its image")

var useOfficialImages = flag.Bool("official", false, "build on the official base images, which needs the internet, and not on local stand-ins")

const imageVersion = "v0.7.8"

// A dockerEngine runs Docker commands with images built from the Dockerfile. Each
// resource that it creates has a unique name, and is removed when its test ends.
type dockerEngine struct {
	shell
	prefix        string
	baseImageArgs []string // build arguments
	image         string   // built from the Dockerfile
	toolsImage    string   // that image with SoftHSM and socat
}

func generateUniqueName() string { return "tombola-test-" + strings.ToLower(rand.Text()[:10]) }

func newDockerEngine(t *testing.T) dockerEngine {
	t.Helper()
	requirePrograms(t, "docker")
	e := dockerEngine{shell: copyWorkingTree(t), prefix: generateUniqueName()}
	if _, err := e.tryRun("docker", "info"); err != nil {
		skipOrFail(t, "the Docker daemon does not respond")
	}
	if !*useOfficialImages {
		requirePrograms(t, "debootstrap", "dpkg-scanpackages")
		if os.Geteuid() != 0 {
			skipOrFail(t, "making stand-in images needs root; try -official")
		}
		e.baseImageArgs = strings.Fields(e.withDir(repositoryRoot).mustRun("scripts/base-images"))
	}
	flags := []string{"--build-arg", "VERSION=" + imageVersion}
	for _, base := range e.baseImageArgs {
		flags = append(flags, "--build-arg", base)
	}
	// The first stage gets a tag only so that it can be removed.
	e.buildImage("build", slices.Concat(flags, []string{"--target", "build", "."})...)
	e.image = e.buildImage("image", append(flags, ".")...)
	e.toolsImage = e.buildImage("tools", "--build-arg", "IMAGE="+e.image, "cmd/tombola/packaging/testdata/tools")
	return e
}

// forSubtest returns the engine for a subtest.
func (e dockerEngine) forSubtest(t *testing.T) dockerEngine {
	e.t = t
	e.prefix = generateUniqueName()
	return e
}

func (e dockerEngine) qualifyName(suffix string) string { return e.prefix + "-" + suffix }

func (e dockerEngine) runDocker(args ...string) string {
	e.t.Helper()
	return e.mustRun(append([]string{"docker"}, args...)...)
}

func selectBuildNetwork() string {
	if *useOfficialImages {
		return "default"
	}
	return "none"
}

func (e dockerEngine) buildImage(suffix string, args ...string) string {
	e.t.Helper()
	e.runDocker(append([]string{"build", "--force-rm", "--network", selectBuildNetwork(), "--tag", e.qualifyName(suffix)}, args...)...)
	e.runOnCleanup("docker", "rmi", e.qualifyName(suffix))
	return e.qualifyName(suffix)
}

// newOfflineRunCommand returns the command that runs a container with no network.
func newOfflineRunCommand(args ...string) []string {
	return append([]string{"docker", "run", "--rm", "--network", "none"}, args...)
}

// createNetwork creates an internal network, which has no external route.
func (e dockerEngine) createNetwork(suffix string, flags ...string) string {
	e.t.Helper()
	e.runDocker(slices.Concat([]string{"network", "create", "--internal"}, flags, []string{e.qualifyName(suffix)})...)
	e.runOnCleanup("docker", "network", "rm", e.qualifyName(suffix))
	return e.qualifyName(suffix)
}

func (e dockerEngine) createVolume(suffix string) string {
	e.t.Helper()
	e.runDocker("volume", "create", e.qualifyName(suffix))
	e.runOnCleanup("docker", "volume", "rm", e.qualifyName(suffix))
	return e.qualifyName(suffix)
}

type container struct {
	dockerEngine
	id string
}

// startContainer runs a container with the DNS alias host on each of networks. args are the
// flags of docker create, an image and a command.
func (e dockerEngine) startContainer(host string, networks []string, args ...string) container {
	e.t.Helper()
	c := container{e, generateUniqueName() + "-" + host}
	// With this --dns, Docker forwards no query to an external resolver.
	e.runDocker(append([]string{"create", "--name", c.id, "--network", networks[0], "--network-alias", host, "--dns", "127.0.0.1"}, args...)...)
	e.runOnCleanup("docker", "rm", "--force", "--volumes", c.id)
	for _, network := range networks[1:] {
		e.runDocker("network", "connect", "--alias", host, network, c.id)
	}
	e.runDocker("start", c.id)
	return c
}

// A nodeSpec is the configuration of a node's container.
type nodeSpec struct {
	nick        string
	networks    []string
	dockerFlags []string // for docker create
	command     string
}

// startNode starts a node with no privilege, and its settings in the environment.
func (e dockerEngine) startNode(s nodeSpec) container {
	e.t.Helper()
	args := []string{"--read-only", "--cap-drop", "ALL"}
	for _, setting := range []string{"NICK=" + s.nick, "AUTO=true", "JSON=true", "WAIT=5m", "DEADLINE=5m", "PACE=0"} {
		args = append(args, "--env", "TOMBOLA_"+setting)
	}
	return e.startContainer(s.nick, s.networks, slices.Concat(args, s.dockerFlags, []string{e.image}, strings.Fields(s.command))...)
}

func (c container) readLogs() string {
	c.t.Helper()
	out, err := c.newCommand("docker", "logs", c.id).CombinedOutput()
	requireNoError(c.t, err)
	return string(out)
}

// waitForEvent blocks until the node has printed an event called name.
func (c container) waitForEvent(name string) {
	c.t.Helper()
	follow := c.newCommand("docker", "logs", "--follow", c.id)
	out, err := follow.StdoutPipe()
	requireNoError(c.t, err)
	requireNoError(c.t, follow.Start())
	seen := false
	for lines := bufio.NewScanner(out); !seen && lines.Scan(); {
		seen = len(parseEvents(lines.Text(), name)) > 0
	}
	_ = follow.Process.Kill() // it has already exited if the container has
	_ = follow.Wait()
	if !seen {
		c.t.Fatalf("%s printed no %s event:\n%s", c.id, name, c.readLogs())
	}
}

// waitForSuccess waits for the exit status 0, and returns the output.
func (c container) waitForSuccess() string {
	c.t.Helper()
	if status, err := c.tryRun("docker", "wait", c.id); status != "0" {
		c.t.Fatalf("%s exited with %q (%v):\n%s", c.id, status, err, c.readLogs())
	}
	return c.readLogs()
}

// waitForSameVerdict waits for nodes to exit successfully with the same verdict.
func (e dockerEngine) waitForSameVerdict(nodes ...container) {
	e.t.Helper()
	var outputs []string
	for _, c := range nodes {
		outputs = append(outputs, c.waitForSuccess())
	}
	requireSameVerdict(e.t, outputs...)
}

// waitForLinks runs tombola peers in the container until the graph has exactly the
// links in expected, each written as "alice-bob", in order.
func (c container) waitForLinks(expected ...string) {
	c.t.Helper()
	var links []string
	for range 30 {
		var graph struct {
			Nodes []struct{ ID, Nick string }
			Edges []struct{ A, B string }
		}
		requireNoError(c.t, json.Unmarshal([]byte(c.runDocker("exec", c.id, "tombola", "peers", "--format", "json")), &graph))
		nicks := map[string]string{}
		for _, n := range graph.Nodes {
			nicks[n.ID] = n.Nick
		}
		links = nil
		for _, edge := range graph.Edges {
			a, b := nicks[edge.A], nicks[edge.B]
			links = append(links, min(a, b)+"-"+max(a, b))
		}
		slices.Sort(links)
		if slices.Equal(links, expected) {
			return
		}
	}
	c.t.Fatalf("the links are %v, expected %v", links, expected)
}
