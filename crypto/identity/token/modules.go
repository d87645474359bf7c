package token

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// defaultModules are the modules that Auto tries. A card's own software comes before OpenSC,
// which sees some of the same cards but not their newest generations.
var defaultModules = []string{"pteidpkcs11", "beidpkcs11", "ykcs11", "opensc-pkcs11", "softhsm2"}

// moduleDirs are glob patterns for where installers put modules. Loading one
// runs its code, so the working directory is never among them.
var moduleDirs = listModuleDirs(runtime.GOOS)

func listModuleDirs(goos string) []string {
	switch goos {
	case "windows":
		programs := os.Getenv("ProgramFiles")
		return []string{
			os.Getenv("SystemRoot") + `\System32`,
			programs + `\OpenSC Project\OpenSC\pkcs11`,
			programs + `\Yubico\Yubico PIV Tool\bin`,
		}
	case "darwin":
		return []string{
			"/usr/local/lib", "/usr/local/lib/softhsm", "/Library/OpenSC/lib",
			"/opt/homebrew/lib", "/opt/homebrew/lib/softhsm",
		}
	}
	return []string{
		"/usr/local/lib", "/usr/local/lib/softhsm",
		"/usr/lib64", "/usr/lib64/pkcs11", "/usr/lib/*-linux-*", "/usr/lib/*-linux-*/pkcs11",
		"/usr/lib", "/usr/lib/pkcs11", "/usr/lib/softhsm",
	}
}

// resolveModules returns the files to load for s, in order of preference.
func (s selector) resolveModules() ([]string, error) {
	if path, ok := s[attrModulePath]; ok {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%w at %q: install the card's software, or correct module-path", ErrNoModule, path)
		}
		// The loader would look for a bare name in the system's directories instead.
		path, err := filepath.Abs(path)
		return []string{path}, err
	}
	if name, ok := s[attrModuleName]; ok {
		if path, ok := findModule(name); ok {
			return []string{path}, nil
		}
		return nil, fmt.Errorf("%w named %q is in the standard directories: give its file as module-path", ErrNoModule, name)
	}
	var paths []string
	for _, name := range defaultModules {
		if path, ok := findModule(name); ok {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%w is in the standard directories: install the card's own software or OpenSC, or give a URI with module-path", ErrNoModule)
	}
	return paths, nil
}

// findModule finds a module by its name, which has no "lib" and no extension.
func findModule(name string) (string, bool) {
	for _, pattern := range moduleDirs {
		dirs, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		for _, dir := range dirs {
			for _, form := range []string{"%s.so", "lib%s.so", "lib%s.so.0", "lib%s.so.2", "lib%s.dylib", "%s.dll", "lib%s.dll"} {
				path := filepath.Join(dir, fmt.Sprintf(form, name))
				if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
					return path, true
				}
			}
		}
	}
	return "", false
}
