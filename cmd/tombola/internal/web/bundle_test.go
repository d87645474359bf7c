package web

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tombola-p2p/tombola/crypto/must"
)

func TestBundleModulesRejectsUnsupportedModules(t *testing.T) {
	for source, expected := range map[string]string{
		`import { a } from "./main.js";`:       "import cycle",
		`import { a } from "./missing.js";`:    "does not exist",
		`import { a as b } from "./other.js";`: "unsupported syntax",
		`import * as a from "./other.js";`:     "unsupported syntax",
		`export default 1;`:                    "unsupported syntax",
		`export let a = 1;`:                    "unsupported syntax",
	} {
		root := fstest.MapFS{"main.js": {Data: []byte(source)}, "other.js": {Data: []byte("export const a = 1;")}}
		if _, err := bundleModules(root, "main.js"); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s gives the error %v, expected %q", source, err, expected)
		}
	}
}

func TestBundleModulesIgnoresLineEndings(t *testing.T) {
	bundle := func(newline string) string {
		return must.Get(bundleModules(fstest.MapFS{
			"main.js":  {Data: []byte(`import { a } from "./other.js";` + newline + "a();" + newline)},
			"other.js": {Data: []byte("export function a() {}" + newline)},
		}, "main.js"))
	}
	if actual, expected := bundle("\r\n"), bundle("\n"); actual != expected {
		t.Errorf("the bundle with CRLF is %q, expected %q", actual, expected)
	}
}
