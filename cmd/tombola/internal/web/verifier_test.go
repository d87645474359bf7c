package web

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/web/webtest"
	"github.com/tombola-p2p/tombola/crypto/must"
)

// scriptPrelude imports the verifier for the functions that runScript calls.
const scriptPrelude = `
import { readFileSync } from "node:fs";
import { checkRound } from "./check.js";
import * as curve from "./curve.js";
import { describeResult } from "./describe.js";
import * as draw from "./draw.js";
import { decodeHex, decodeLittleEndian, encodeCbor, encodeHex } from "./encoding.js";
import * as rules from "./rules.js";
import * as sha2 from "./sha2.js";
import { runSync } from "./task.js";
`

// runScript calls a JavaScript function in Node with each list of arguments, and returns its results.
func runScript[Output any](t *testing.T, function string, argumentLists [][]any) (outputs []Output) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), webtest.RequireProgram(t, "node"), "main.js")
	cmd.Dir = t.TempDir()
	script := scriptPrelude + "const run = " + function + `;
		const outputs = [];
		for (const args of JSON.parse(readFileSync(0, "utf8"))) outputs.push(await run(...args));
		console.log(JSON.stringify(outputs));`
	for name, text := range map[string]string{"main.js": script, "package.json": `{"type": "module"}`} {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(cmd.Dir, must.Get(fs.Sub(public, "verify"))); err != nil {
		t.Fatal(err)
	}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(must.Get(json.Marshal(argumentLists))), t.Output()
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("node: %v", err)
	}
	if err := json.Unmarshal(stdout, &outputs); err != nil || len(outputs) != len(argumentLists) || len(outputs) == 0 {
		t.Fatalf("node gave %d outputs (%v), expected %d and at least one", len(outputs), err, len(argumentLists))
	}
	return outputs
}

// expectScriptOutputs checks a JavaScript function against the cases that addCases adds. It
// compares values as JSON.
func expectScriptOutputs(t *testing.T, function string, addCases func(addCase func(expected any, args ...any))) {
	t.Helper()
	var expectedOutputs []any
	var argumentLists [][]any
	addCases(func(expected any, args ...any) {
		var decoded any
		if err := json.Unmarshal(must.Get(json.Marshal(expected)), &decoded); err != nil {
			t.Fatal(err)
		}
		expectedOutputs, argumentLists = append(expectedOutputs, decoded), append(argumentLists, args)
	})
	for i, actual := range runScript[any](t, function, argumentLists) {
		if !reflect.DeepEqual(actual, expectedOutputs[i]) {
			t.Errorf("case %d gives %.600s, expected %.600s; its arguments are %.300s",
				i, must.Get(json.Marshal(actual)), must.Get(json.Marshal(expectedOutputs[i])), must.Get(json.Marshal(argumentLists[i])))
		}
	}
}

func TestVerifierIsUnder50kB(t *testing.T) {
	byteCount := 0
	for _, name := range must.Get(fs.Glob(public, "verify/*")) {
		if name != "verify/types.js" { // only comments import it, so no page loads it
			byteCount += len(must.Get(readText(public, name)))
		}
	}
	if byteCount == 0 || byteCount >= 50_000 {
		t.Errorf("the verifier has %d bytes, expected 1 to 49,999", byteCount)
	}
}

// typeCheckedScripts are glob patterns. tsc also checks the modules that they import.
var typeCheckedScripts = []string{"static/public/verify/*.js", "static/checker/*.js"}

func TestScriptsPassStrictTypeCheck(t *testing.T) {
	t.Parallel()
	args := []string{
		"--allowJs", "--checkJs", "--noEmit", "--strict", "--noUnusedLocals", "--noUnusedParameters", "--skipLibCheck",
		"--target", "es2021", "--lib", "es2021,dom,dom.iterable", "--moduleResolution", "node",
	}
	for _, pattern := range typeCheckedScripts {
		names := must.Get(filepath.Glob(pattern))
		if len(names) == 0 {
			t.Errorf("pattern %s matches no file", pattern)
		}
		args = append(args, names...)
	}
	if output, err := exec.CommandContext(t.Context(), webtest.RequireProgram(t, "tsc"), args...).CombinedOutput(); err != nil {
		t.Errorf("tsc: %v\n%s", err, output)
	}
}
