package guardtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const (
	disabledGuardVariable = "TOMBOLA_DISABLED_GUARD"
	triggerPrefix         = "triggered guard "
)

// runtimeSource is added to each package that has guards. If no guard is
// disabled, it prints the index of each guard that rejects.
const runtimeSource = `

import "os"

var disabledGuard = os.Getenv("` + disabledGuardVariable + `")

func evaluateGuard[T comparable](index string, disabledValue, value T) T {
	if index == disabledGuard {
		return disabledValue
	}
	if disabledGuard == "" && value != disabledValue {
		os.Stdout.WriteString("` + triggerPrefix + `" + index + "\n")
	}
	return value
}
`

// writeOverlay writes into directory a copy of the source in which guards can
// be disabled by index. It returns the path for go's -overlay flag.
func writeOverlay(directory string, guards []guard) (string, error) {
	type insertion struct {
		offset int
		text   string
	}
	insertions, sources := map[string][]insertion{}, map[string][]byte{}
	for index, g := range guards {
		valueType := "bool"
		if g.disabledValue == "nil" {
			valueType = "error"
		}
		call := fmt.Sprintf(`evaluateGuard[%s]("%d", %s, `, valueType, index, g.disabledValue)
		insertions[g.start.Filename] = append(insertions[g.start.Filename], insertion{g.start.Offset, call}, insertion{g.end.Offset, ")"})
		sources[filepath.Join(g.pkg.Dir, "guard_runtime.go")] = []byte("package " + g.pkg.Name + runtimeSource)
	}
	for path, list := range insertions {
		source, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		slices.SortStableFunc(list, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
		for _, in := range slices.Backward(list) {
			source = slices.Insert(source, in.offset, []byte(in.text)...)
		}
		sources[path] = source
	}
	replacements := map[string]string{}
	for path, source := range sources {
		replacements[path] = filepath.Join(directory, strconv.Itoa(len(replacements))+".go")
		if err := os.WriteFile(replacements[path], source, 0o600); err != nil {
			return "", err
		}
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	if err != nil {
		return "", err
	}
	overlayPath := filepath.Join(directory, "overlay.json")
	return overlayPath, os.WriteFile(overlayPath, overlay, 0o600)
}
