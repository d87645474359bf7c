package packaging

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/tombola-p2p/tombola"

// go install rejects a module with a replace or exclude directive, unless it is run in a clone.
func TestGoModHasNoReplaceOrExclude(t *testing.T) {
	var mod struct {
		Module           struct{ Path string }
		Replace, Exclude []json.RawMessage
	}
	requireNoError(t, json.Unmarshal([]byte(copyWorkingTree(t).mustRun("go", "mod", "edit", "-json")), &mod))
	if mod.Module.Path != modulePath || len(mod.Replace)+len(mod.Exclude) > 0 {
		t.Errorf("go.mod has %s, expected module %s with no replace or exclude directive", mod, modulePath)
	}
}

// createTaggedRepository commits the working tree to a new git repository,
// tags it, and returns its URL.
func createTaggedRepository(t *testing.T, tag string) (url string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the test requires a Unix shell")
	}
	sh := copyWorkingTree(t).withEnv("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	sh.mustRun("git", "init", "--quiet")
	sh.mustRun("git", "add", ".")
	sh.mustRun("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--quiet", "--message", "Test")
	sh.mustRun("git", "tag", tag)
	bare := t.TempDir()
	sh.mustRun("git", "clone", "--quiet", "--bare", ".", bare)
	return "file://" + bare
}

// checkStandaloneBinary checks that a binary has no runtime dependency: it runs the demo in an
// empty directory, with no PATH and an empty home directory.
func checkStandaloneBinary(t *testing.T, binary, version string) {
	t.Helper()
	sh := shell{t: t, dir: t.TempDir()}
	writeFile(t, filepath.Join(sh.dir, "tombola"), readFile(t, binary), 0o755)
	isolatedCommand := []string{"env", "-i", "HOME=" + t.TempDir(), "./tombola"}
	expectEqual(t, "--version", sh.mustRun(append(isolatedCommand, "--version")...), "tombola version "+version)
	requireSameVerdict(t, sh.mustRun(append(isolatedCommand, "demo", "--json", "--pace", "0", "--deadline", "2m")...))
}

// Both installs use -trimpath, which lets them share compiled packages with
// each other and with the release build. For the same reason they run sequentially.

func TestInstallFromAClone(t *testing.T) {
	url, clone, bin := createTaggedRepository(t, "v0.1.2"), t.TempDir(), t.TempDir()
	sh := shell{t: t, dir: clone}.withEnv("GOBIN="+bin, "GOFLAGS=-trimpath")
	sh.mustRun("git", "clone", "--quiet", url, ".")
	sh.mustRun("go", "install", "./cmd/tombola")
	requireNoError(t, os.RemoveAll(clone))
	checkStandaloneBinary(t, filepath.Join(bin, "tombola"), "v0.1.2")

	path := "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")
	t.Run("completions", func(t *testing.T) { testCompletions(t, path) })
}

func TestInstallFromAGitURL(t *testing.T) {
	url, bin := createTaggedRepository(t, "v0.3.4"), t.TempDir()
	repository := shell{t: t, dir: repositoryRoot}
	repository.mustRun("go", "mod", "download")
	shell{t: t, dir: t.TempDir()}.withEnv(
		"GOPRIVATE="+modulePath, "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url."+url+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath,
		// A temporary module cache keeps the test version out of the real cache,
		// which is the proxy for the dependencies. No request uses the network.
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+repository.mustRun("go", "env", "GOMODCACHE")+"/cache/download",
		"GONOPROXY=", "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GOBIN="+bin, "GOFLAGS=-trimpath -modcacherw",
	).mustRun("go", "install", modulePath+"/cmd/tombola@latest")
	checkStandaloneBinary(t, filepath.Join(bin, "tombola"), "v0.3.4")
}

func testCompletions(t *testing.T, path string) {
	const library = "/usr/share/bash-completion/bash_completion"
	// Each script prints the completions of its argument.
	for name, script := range map[string][]string{
		"bash": {"bash", "-c", `. ` + library + `; . <(tombola completion bash)
			COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=($1) COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			read -r -a spec < <(complete -p tombola)
			"${spec[-2]}"
			printf '%s\n' "${COMPREPLY[@]}"`, "bash"},
		"fish": {"fish", "--no-config", "-c", `tombola completion fish | source; complete --do-complete $argv[1]`},
	} {
		t.Run(name, func(t *testing.T) {
			requirePrograms(t, name)
			if _, err := os.Stat(library); err != nil && name == "bash" {
				skipOrFail(t, "bash-completion is not installed")
			}
			sh := shell{t: t, dir: t.TempDir()}.withEnv(path, "HOME="+t.TempDir())
			for input, expected := range map[string]string{
				"tombola jo":                 "join",
				"tombola card ex":            "export",
				"tombola join friday --anno": "--announce",
				"tombola open friday --dead": "--deadline",
			} {
				completions := sh.mustRun(slices.Concat(script, []string{input})...)
				if words := strings.Fields(completions); len(words) == 0 || words[0] != expected || strings.Contains(completions, "\n") {
					t.Errorf("%q is completed to %q, expected %q", input, completions, expected)
				}
			}
		})
	}
	t.Run("zsh", func(t *testing.T) {
		requirePrograms(t, "zsh")
		script := `autoload -U compinit; compinit -u -D; source <(tombola completion zsh); print $_comps[tombola]`
		expectEqual(t, "zsh's completer", shell{t: t}.withEnv(path).mustRun("zsh", "-fc", script), "_tombola")
	})
	t.Run("powershell", func(t *testing.T) {
		expectContains(t, shell{t: t}.withEnv(path).mustRun("sh", "-c", "tombola completion powershell"), "Register-ArgumentCompleter -CommandName 'tombola'")
	})
}
