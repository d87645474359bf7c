package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const modulePrefix = "github.com/tombola-p2p/tombola/"

const sessionPackage = modulePrefix + "node/session"

// importOrder lists every package of the module, from the top down. A package
// may import only packages in later rows. Imports of test files are not checked.
var importOrder = [][]string{
	{"cmd/tombola", "cmd/tombola/packaging"},
	{"cmd/tombola/internal/jsonout", "cmd/tombola/internal/tui", "cmd/tombola/internal/web", "cmd/tombola/internal/web/webtest"},
	{"cmd/tombola/internal/bingohost"},
	{"cmd/tombola/internal/doctor", "cmd/tombola/internal/metrics", "cmd/tombola/internal/paperticket", "cmd/tombola/internal/uci"},
	{"node"},
	{"game/internal/guardtest"},
	{"game/gametest"}, // test support, which runs the simulator
	{"node/p2p", "node/sim", "node/store"},
	{"node/session"},
	{"discovery"},
	{"discovery/internal/dialer"},
	{"discovery/internal/boolcmp", "discovery/internal/presence"},
	{"discovery/graph", "discovery/mdns", "discovery/netlab", "discovery/notify"},
	{"game/catalog", "game/cheat"},
	{"game/bingo/receipt/receipttest"}, // test support
	{"game/bingo/receipt"},
	{"game/bingo", "game/chess", "game/dice"},
	{"game/dealing", "game/witness"},
	{"game"},
	{"game/internal/evidence", "game/internal/membership", "game/internal/msgset"},
	{"game/wire"},
	{"game/bingo/ticket", "game/chess/pgn", "game/dice/wager"},
	{"game/chess/board"},
	{"crypto/identity/cardtest", "crypto/identity/token"},
	{"crypto/deck", "crypto/identity", "crypto/signidice"},
	{"crypto/must"},
}

// findImportRow returns the index of the row of importOrder that lists
// importPath, or -1 if there is none.
func findImportRow(importPath string) int {
	relativePath := strings.TrimPrefix(importPath, modulePrefix)
	return slices.IndexFunc(importOrder, func(row []string) bool { return slices.Contains(row, relativePath) })
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	output, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{len .Doc}} {{join .Deps \" \"}}", modulePrefix+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		importPath, docLength, dependencies := fields[0], fields[1], fields[2:]
		if docLength == "0" {
			t.Errorf("%s has no doc comment", importPath)
		}
		row := findImportRow(importPath)
		if row < 0 {
			t.Errorf("%s is missing from importOrder", importPath)
			continue
		}
		forbidsLibp2p := strings.HasPrefix(importPath, modulePrefix+"game") || strings.HasPrefix(importPath, modulePrefix+"crypto") || importPath == sessionPackage
		for _, dependency := range dependencies {
			if strings.HasPrefix(dependency, modulePrefix) && findImportRow(dependency) <= row {
				t.Errorf("%s depends on %s, which is not in a later row of importOrder", importPath, dependency)
			}
			if forbidsLibp2p && strings.Contains(dependency, "libp2p") {
				t.Errorf("%s depends on %s; node/session and the packages under game and crypto must not use libp2p", importPath, dependency)
			}
		}
	}
}

// coreTypeNames are the types of package game that no front end may use.
var coreTypeNames = []string{"Machine", "Table", "TableView", "Rules", "Player"}

// isCoreType reports whether t is one of coreTypeNames, or a pointer to one.
func isCoreType(t types.Type) bool {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return false
	}
	return named.Obj().Pkg().Path() == modulePrefix+"game" && slices.Contains(coreTypeNames, named.Obj().Name())
}

// listCoreTypeUses returns the position and text of each selector and type
// assertion whose operand has a core type, in the non-test files of pattern.
func listCoreTypeUses(t *testing.T, pattern string) (uses []string) {
	t.Helper()
	mode := packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Mode: mode}, modulePrefix+pattern)
	if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %s: got %d packages, error %v", pattern, len(loaded), err)
	}
	for _, pkg := range loaded {
		for expr := range pkg.TypesInfo.Types {
			var operand ast.Expr
			switch expr := expr.(type) {
			case *ast.SelectorExpr:
				operand = expr.X
			case *ast.TypeAssertExpr:
				operand = expr.X
			default:
				continue
			}
			if isCoreType(pkg.TypesInfo.TypeOf(operand)) {
				uses = append(uses, fmt.Sprintf("%v: %s", pkg.Fset.Position(expr.Pos()), types.ExprString(expr)))
			}
		}
	}
	slices.Sort(uses)
	return uses
}

func TestFrontEndsUseNoCoreType(t *testing.T) {
	t.Parallel()
	if len(listCoreTypeUses(t, "game/cheat")) == 0 {
		t.Fatal("found no use of a core type in game/cheat, expected several")
	}
	for _, use := range listCoreTypeUses(t, "cmd/...") {
		t.Errorf("%s uses one of game's %v; use a snapshot, a command or a query", use, coreTypeNames)
	}
}

// The simulator can replay a session only if all its I/O goes through its interfaces.
func TestSessionImportsNoOperatingSystemPackage(t *testing.T) {
	t.Parallel()
	output, err := exec.Command("go", "list", "-f", "{{join .Imports \" \"}}", sessionPackage).Output()
	if err != nil {
		t.Fatal(err)
	}
	for importPath := range strings.FieldsSeq(string(output)) {
		if root, _, _ := strings.Cut(importPath, "/"); root == "os" || root == "net" || root == "syscall" {
			t.Errorf("%s imports %s", sessionPackage, importPath)
		}
	}
}
