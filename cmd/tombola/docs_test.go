package main

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestSecurityPageNamesAnExistingTestInEveryRow(t *testing.T) {
	repository := os.DirFS("../..")
	var testSource strings.Builder
	err := fs.WalkDir(repository, ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, "_test.go") {
			var source []byte
			source, err = fs.ReadFile(repository, path)
			testSource.Write(source)
		}
		return err
	})
	page, readErr := fs.ReadFile(repository, "docs/security.md")
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	testName := regexp.MustCompile(`\b(Test|Fuzz)[A-Z]\w+`)
	lines := strings.Split(string(page), "\n")
	for index, line := range lines {
		names := testName.FindAllString(line, -1)
		isRow := strings.HasPrefix(line, "| ") && !strings.HasPrefix(lines[index+1], "|---")
		if isRow && len(names) == 0 {
			t.Errorf("line %d names no test: %s", index+1, line)
		}
		for _, name := range names {
			if !strings.Contains(testSource.String(), "func "+name+"(") {
				t.Errorf("line %d names %s, which does not exist", index+1, name)
			}
		}
	}
}
