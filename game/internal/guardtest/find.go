package guardtest

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"
)

// A guard is an expression that can make a validator reject its input.
type guard struct {
	name       string // "function: expression"
	pkg        *packages.Package
	start, end token.Position
	// disabledValue is the value with which the expression rejects nothing:
	// "true", "false" or "nil".
	disabledValue string
}

// A declaration is the body of a function or the initializer of a variable.
type declaration struct {
	pkg      *packages.Package
	function string // the enclosing top-level declaration
	node     ast.Node
}

// A finder collects the guards that are reachable from some root functions.
type finder struct {
	declarations map[types.Object]declaration
	targets      []*packages.Package // guards of other packages are not collected
	visited      map[ast.Node]bool
	predicates   map[predicate]bool // those that were visited
	guards       map[ast.Expr]guard
}

type predicate struct {
	node          ast.Node
	disabledValue bool
}

// findGuards returns the guards in targets, in source order. Each root is a
// "Function" or "Type.Method" of the first target that has it; a bool root accepts with true.
func findGuards(loaded, targets []*packages.Package, roots []string) ([]guard, error) {
	f := &finder{
		declarations: map[types.Object]declaration{}, targets: targets,
		visited: map[ast.Node]bool{}, predicates: map[predicate]bool{}, guards: map[ast.Expr]guard{},
	}
	for _, pkg := range loaded {
		f.indexDeclarations(pkg)
	}
	for _, root := range roots {
		var object types.Object
		for _, target := range slices.Backward(targets) {
			object = cmp.Or(lookUpFunction(target.Types, root), object)
		}
		if object == nil {
			return nil, fmt.Errorf("package %s has no function %s", targets[0].PkgPath, root)
		}
		f.visitReferences(f.declarations[object])
		f.visitPredicate(f.declarations[object], true)
	}
	return slices.SortedFunc(maps.Values(f.guards), func(a, b guard) int {
		return cmp.Or(cmp.Compare(a.start.Filename, b.start.Filename), a.start.Offset-b.start.Offset, b.end.Offset-a.end.Offset)
	}), nil
}

func lookUpFunction(pkg *types.Package, name string) types.Object {
	first, method, isMethod := strings.Cut(name, ".")
	object := pkg.Scope().Lookup(first)
	if object != nil && isMethod {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, pkg, method)
	}
	return object
}

func (f *finder) indexDeclarations(pkg *packages.Package) {
	for _, file := range pkg.Syntax {
		var function string
		add := func(name ast.Expr, node ast.Node) {
			if ident, ok := name.(*ast.Ident); ok && pkg.TypesInfo.Defs[ident] != nil {
				f.declarations[pkg.TypesInfo.Defs[ident]] = declaration{pkg, function, node}
			}
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				function = node.Name.Name
				add(node.Name, node)
			case *ast.ValueSpec:
				for i, value := range node.Values {
					add(node.Names[i], value)
				}
			case *ast.AssignStmt:
				for i, value := range node.Rhs {
					add(node.Lhs[i], value)
				}
			}
		}
	}
}

// resolve returns the declaration of the function or variable that expr names.
func (f *finder) resolve(in declaration, expr ast.Expr) (declaration, bool) {
	var object types.Object
	switch expr := expr.(type) {
	case *ast.CallExpr:
		object = typeutil.Callee(in.pkg.TypesInfo, expr)
	case *ast.Ident:
		object = in.pkg.TypesInfo.Uses[expr]
	}
	d, found := f.declarations[object]
	return d, found
}

// visitReferences collects the guards of d and of all that it references.
func (f *finder) visitReferences(d declaration) {
	if f.visited[d.node] || !slices.Contains(f.targets, d.pkg) {
		return
	}
	f.visited[d.node] = true
	ast.Inspect(d.node, func(node ast.Node) bool {
		if signature, body := splitFunction(d, node); body != nil {
			if signature.Results().Len() == 0 {
				return false
			}
			if result := lastResult(signature); isError(result) || isPointer(result) {
				validator{finder: f, declaration: d, result: result}.visitBody(body)
			}
		}
		if ident, ok := node.(*ast.Ident); ok {
			if referenced, found := f.resolve(d, ident); found {
				f.visitReferences(referenced)
			}
		}
		return true
	})
}

// visitPredicate collects the guards within d, if it is a bool variable or a
// function that returns bool. With disabledValue, d rejects nothing.
func (f *finder) visitPredicate(d declaration, disabledValue bool) {
	key := predicate{d.node, disabledValue}
	if f.predicates[key] || !slices.Contains(f.targets, d.pkg) {
		return
	}
	f.predicates[key] = true
	v := validator{finder: f, declaration: d, acceptValue: disabledValue}
	if signature, body := splitFunction(d, d.node); body != nil {
		if v.result = lastResult(signature); isBool(v.result) {
			v.visitBody(body)
		}
	} else if expr := d.node.(ast.Expr); isBool(d.pkg.TypesInfo.TypeOf(expr)) {
		v.addOperands(expr, disabledValue)
	}
}

// splitFunction returns a nil body unless node is a function.
func splitFunction(in declaration, node ast.Node) (*types.Signature, *ast.BlockStmt) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		return in.pkg.TypesInfo.TypeOf(node.Name).(*types.Signature), node.Body
	case *ast.FuncLit:
		return in.pkg.TypesInfo.TypeOf(node).(*types.Signature), node.Body
	}
	return nil, nil
}

func lastResult(signature *types.Signature) types.Type {
	results := signature.Results()
	if results.Len() == 0 {
		return results
	}
	return results.At(results.Len() - 1).Type()
}

var errorType = types.Universe.Lookup("error").Type()

func isError(t types.Type) bool {
	return types.Implements(t, errorType.Underlying().(*types.Interface))
}

func isBool(t types.Type) bool { return types.Default(t) == types.Typ[types.Bool] }

func isPointer(t types.Type) bool {
	_, ok := t.(*types.Pointer)
	return ok
}
