package web

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// The module syntax that bundleModules supports. Each statement starts its line.
var (
	importRegexp       = regexp.MustCompile(`(?m)^(import|export) \{([\w\s,]+)\} from "(\.[\w./]+)";$`)
	exportRegexp       = regexp.MustCompile(`(?m)^export ((?:const|class|function\*?|async function) (\w+))`)
	moduleSyntaxRegexp = regexp.MustCompile(`(?m)^(?:import|export)\b.*|.* from "\..*`)
)

// bundleModules returns one script with the ES module at entryPath and all that it imports.
// Each module keeps its source text, comments included, and gets a scope of its own.
func bundleModules(root fs.FS, entryPath string) (string, error) {
	b := bundler{root: root, isBundledByPath: map[string]bool{}}
	b.script.WriteString("\"use strict\";\nconst modules = {};\n")
	err := b.addModule(entryPath)
	return b.script.String(), err
}

type bundler struct {
	root            fs.FS
	isBundledByPath map[string]bool // false while the module's imports are being added
	script          strings.Builder
}

func (b *bundler) addModule(modulePath string) error {
	if isBundled, isVisited := b.isBundledByPath[modulePath]; isBundled {
		return nil
	} else if isVisited {
		return fmt.Errorf("module %s is in an import cycle", modulePath)
	}
	b.isBundledByPath[modulePath] = false
	source, err := readText(b.root, modulePath)
	if err != nil {
		return err
	}

	var exportedNames []string
	for _, match := range importRegexp.FindAllStringSubmatch(source, -1) {
		names, importedPath := strings.Trim(match[2], " \n,"), path.Join(path.Dir(modulePath), match[3])
		if err := b.addModule(importedPath); err != nil {
			return err
		}
		if strings.Contains(names, " as ") {
			return fmt.Errorf("module %s has unsupported syntax %q", modulePath, match[0])
		}
		if match[1] == "export" {
			exportedNames = append(exportedNames, names)
		}
		source = strings.Replace(source, match[0], fmt.Sprintf("const { %s } = modules[%q];", names, importedPath), 1)
	}
	for _, match := range exportRegexp.FindAllStringSubmatch(source, -1) {
		exportedNames = append(exportedNames, match[2])
	}
	source = exportRegexp.ReplaceAllString(source, "$1")
	if statement := moduleSyntaxRegexp.FindString(source); statement != "" {
		return fmt.Errorf("module %s has unsupported syntax %q", modulePath, statement)
	}

	fmt.Fprintf(&b.script, "\nmodules[%q] = (() => {\n%s\nreturn { %s };\n})();\n", modulePath, source, strings.Join(exportedNames, ", "))
	b.isBundledByPath[modulePath] = true
	return nil
}

// readText returns a file with LF line endings. A checkout may have CRLF, which an HTML parser
// would convert before it computes a content security policy's hash.
func readText(root fs.FS, name string) (string, error) {
	data, err := fs.ReadFile(root, name)
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err
}
