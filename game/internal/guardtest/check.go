package guardtest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"

	"github.com/tombola-p2p/tombola/game/gametest"
)

// A Target is a set of validators and the package that tests them.
type Target struct {
	// Packages are the import paths whose guards are checked. The first has the
	// TestForged tests, which must not run in parallel.
	Packages []string
	// Roots are the entry points, as "Function" or "Type.Method".
	Roots []string
}

// An Outcome is what the tests did with one guard disabled.
type Outcome string

// The outcomes. All but Undetected are test failures.
const (
	Accepted     Outcome = "accepted"      // a forged input passed validation
	Panicked     Outcome = "panicked"      // a test panicked
	OtherFailure Outcome = "other failure" // an error differed, or a valid input was rejected
	Undetected   Outcome = "undetected"
)

// A Result is the outcome for one guard.
type Result struct {
	Name     string // "function: expression"
	Position string
	Outcome  Outcome
}

// Load type-checks the packages that match pattern.
func Load(pattern string) ([]*packages.Package, error) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadSyntax}, pattern)
	if err == nil && packages.PrintErrors(loaded) > 0 {
		err = fmt.Errorf("packages %s do not compile", pattern)
	}
	return loaded, err
}

// Check disables each guard of target in turn and runs the tests that trigger
// it. It writes its build output to tempDirectory.
func Check(loaded []*packages.Package, target Target, tempDirectory string) ([]Result, error) {
	var targets []*packages.Package
	for _, path := range target.Packages {
		index := slices.IndexFunc(loaded, func(pkg *packages.Package) bool { return pkg.PkgPath == path })
		if index < 0 {
			return nil, fmt.Errorf("package %s is not loaded", path)
		}
		targets = append(targets, loaded[index])
	}
	guards, err := findGuards(loaded, targets, target.Roots)
	if err != nil {
		return nil, err
	}
	overlayPath, err := writeOverlay(tempDirectory, guards)
	if err != nil {
		return nil, err
	}
	binary := testBinary{filepath.Join(tempDirectory, "guards.test"), targets[0].Dir}
	if output, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlayPath, "-o", binary.path, targets[0].PkgPath).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("compiling the overlay: %w\n%s", err, output)
	}
	testPatterns, err := binary.recordTriggers()
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(guards))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index, g := range guards {
		results[index] = Result{g.name, g.start.String(), Undetected}
		if patterns := testPatterns[strconv.Itoa(index)]; patterns != nil {
			group.Go(func() (err error) {
				results[index].Outcome, err = binary.runWithoutGuard(index, strings.Join(slices.Sorted(maps.Keys(patterns)), "|"))
				return err
			})
		}
	}
	return results, group.Wait()
}

type testBinary struct{ path, workingDirectory string }

func (b testBinary) runTests(disabledGuard string, arguments ...string) (string, error) {
	command := exec.Command(b.path, append(arguments, "-test.timeout=5m")...)
	command.Dir, command.Env = b.workingDirectory, append(os.Environ(), disabledGuardVariable+"="+disabledGuard)
	output, err := command.CombinedOutput()
	return string(output), err
}

// recordTriggers returns, by guard index, the set of -run patterns of the tests
// that trigger the guard.
func (b testBinary) recordTriggers() (map[string]map[string]bool, error) {
	output, err := b.runTests("", "-test.run=^TestForged", "-test.v")
	if err != nil {
		return nil, fmt.Errorf("the TestForged tests fail with every guard enabled (%w); run go test -run ^TestForged in %s", err, b.workingDirectory)
	}
	testPatterns := map[string]map[string]bool{}
	var pattern string
	for line := range strings.SplitSeq(output, "\n") {
		if name, ok := strings.CutPrefix(line, "=== RUN   "); ok {
			pattern = "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
		} else if index, ok := strings.CutPrefix(line, triggerPrefix); ok && pattern != "" {
			if testPatterns[index] == nil {
				testPatterns[index] = map[string]bool{}
			}
			testPatterns[index][pattern] = true
		}
	}
	return testPatterns, nil
}

func (b testBinary) runWithoutGuard(index int, testPattern string) (Outcome, error) {
	output, err := b.runTests(strconv.Itoa(index), "-test.run="+testPattern)
	switch {
	case err == nil:
		return Undetected, nil
	case !strings.Contains(output, "--- FAIL"):
		return "", fmt.Errorf("with guard %d disabled, the test binary exited without a test failure: %w\n%s", index, err, output)
	case strings.Contains(output, gametest.AcceptedMessage):
		return Accepted, nil
	case strings.Contains(output, "\npanic: "):
		return Panicked, nil
	}
	return OtherFailure, nil
}
