package guardtest_test

import (
	"maps"
	"testing"

	"github.com/tombola-p2p/tombola/game/internal/guardtest"
)

func TestCheckReportsTheOutcomeOfEachGuard(t *testing.T) {
	const samplePath = gamePath + "/internal/guardtest/testdata/sample"
	loaded, err := guardtest.Load(samplePath)
	if err != nil {
		t.Fatal(err)
	}
	results, err := guardtest.Check(loaded, guardtest.Target{Packages: []string{samplePath}, Roots: []string{"Validate"}}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	outcomes := map[string]guardtest.Outcome{}
	for _, result := range results {
		outcomes[result.Name] = result.Outcome
	}
	expected := map[string]guardtest.Outcome{
		"Validate: err != nil":               guardtest.Accepted,
		"Validate: number < 0":               guardtest.Panicked,
		"Validate: number >= len(names)":     guardtest.Panicked,
		"Validate: checkName(names[number])": guardtest.OtherFailure,
		"Validate: checkParity(number)":      guardtest.Accepted,
		`checkName: name == ""`:              guardtest.OtherFailure,
		`checkName: name == "five"`:          guardtest.Undetected,
		"checkParity: isEven(number)":        guardtest.Accepted,
		"isEven: number % 2 == 0":            guardtest.Accepted,
		"isEven: number >= 0":                guardtest.Undetected,
	}
	if !maps.Equal(outcomes, expected) {
		t.Errorf("got outcomes %q, expected %q", outcomes, expected)
	}
}
