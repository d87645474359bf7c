package guardtest

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"golang.org/x/tools/go/types/typeutil"
)

// A validator is one function whose statements are searched for guards.
type validator struct {
	*finder
	declaration
	result      types.Type // the last result
	acceptValue bool       // the result that accepts, if it is a bool
}

func (v validator) visitBody(body *ast.BlockStmt) {
	if isBool(v.result) && len(body.List) == 1 && lastValue(body.List[0]) != nil {
		v.addOperands(lastValue(body.List[0]), v.acceptValue) // the call is the guard for the whole expression
		return
	}
	v.visitStatements(body.List, nil, false)
}

// visitStatements collects the guards in a branch. condition is nil for a
// function's body. rejectsLater means that control which leaves the branch
// without returning reaches an unconditional rejection.
func (v validator) visitStatements(statements []ast.Stmt, condition ast.Expr, rejectsLater bool) {
	rejectsLater = rejectsLater || v.rejects(statements, condition)
	for _, statement := range statements {
		switch s := statement.(type) {
		case *ast.IfStmt:
			if s.Init != nil {
				v.addCombinedErrors(s.Init)
			}
			if block, ok := s.Else.(*ast.BlockStmt); ok && v.rejects(block.List, nil) {
				v.addCondition(s.Cond, true)
			}
			v.visitBranch(s.Cond, s.Body.List, rejectsLater)
			if s.Else != nil {
				v.visitStatements([]ast.Stmt{s.Else}, nil, rejectsLater)
			}
		case *ast.SwitchStmt:
			v.visitSwitch(s, rejectsLater)
		case *ast.BlockStmt:
			v.visitStatements(s.List, nil, rejectsLater)
		case *ast.ForStmt:
			v.visitStatements(s.Body.List, nil, rejectsLater)
		case *ast.RangeStmt:
			v.visitStatements(s.Body.List, nil, rejectsLater)
		case *ast.AssignStmt:
			if !v.addCombinedErrors(s) && s.Tok == token.ASSIGN {
				v.addError(lastValue(s), condition)
			}
		case *ast.ReturnStmt:
			if value := lastValue(s); value != nil && isBool(v.result) {
				if v.pkg.TypesInfo.Types[value].Value == nil { // not a constant
					v.addCondition(value, v.acceptValue)
				}
			} else if !v.addCombinedErrors(s) {
				v.addError(value, condition)
			}
		}
	}
}

func (v validator) visitSwitch(s *ast.SwitchStmt, rejectsLater bool) {
	hasRejectingDefault := slices.ContainsFunc(s.Body.List, func(clause ast.Stmt) bool {
		return clause.(*ast.CaseClause).List == nil && v.rejects(clause.(*ast.CaseClause).Body, nil)
	})
	for _, statement := range s.Body.List {
		clause := statement.(*ast.CaseClause)
		if s.Tag != nil || clause.List == nil {
			v.visitStatements(clause.Body, nil, rejectsLater)
			continue
		}
		for _, condition := range clause.List {
			switch {
			case hasRejectingDefault && !v.rejects(clause.Body, condition):
				v.addCondition(condition, true)
				v.visitStatements(clause.Body, condition, false)
			case rejectsLater && len(clause.Body) == 0:
				v.addCondition(condition, false)
			default:
				v.visitBranch(condition, clause.Body, rejectsLater)
			}
		}
	}
}

func (v validator) visitBranch(condition ast.Expr, body []ast.Stmt, rejectsLater bool) {
	switch {
	case v.rejects(body, condition):
		v.addCondition(condition, false)
	case containsReturn(body) && rejectsLater:
		v.addCondition(condition, true)
	case len(body) > 0 && containsReturn(body) && lastValue(body[len(body)-1]) != nil:
		v.addOperands(condition, true) // an early return skips the later guards
	case containsReturn(body):
		v.addOperands(condition, false) // the condition enables the guards in body
	}
	v.visitStatements(body, condition, rejectsLater)
}

// rejects reports whether statements, which run if condition holds, end in a rejection.
func (v validator) rejects(statements []ast.Stmt, condition ast.Expr) bool {
	if len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1]
	value := lastValue(last)
	_, returns := last.(*ast.ReturnStmt)
	switch {
	case value == nil:
		return false
	case isError(v.result):
		return v.isNonNilError(v.declaration, value, condition)
	case isBool(v.result):
		return returns && types.ExprString(value) == strconv.FormatBool(!v.acceptValue)
	}
	return returns && types.ExprString(value) == "nil"
}

// isNonNilError reports whether expr is a new error, a sentinel, or a variable
// that condition tests.
func (v validator) isNonNilError(in declaration, expr, condition ast.Expr) bool {
	info := in.pkg.TypesInfo
	if !isError(info.TypeOf(expr)) {
		return false
	}
	switch expr := expr.(type) {
	case *ast.Ident:
		object := info.Uses[expr]
		return object.Parent() == object.Pkg().Scope() || (condition != nil && containsNode(condition, func(node ast.Node) bool {
			ident, ok := node.(*ast.Ident)
			return ok && info.Uses[ident] == object
		}))
	case *ast.CallExpr:
		callee, found := v.resolve(in, expr)
		if function, ok := callee.node.(*ast.FuncDecl); found && ok {
			return !containsNode(function.Body, func(node ast.Node) bool {
				s, returns := node.(*ast.ReturnStmt)
				return returns && (lastValue(s) == nil || !v.isNonNilError(callee, lastValue(s), nil))
			})
		}
		return slices.Contains([]string{"errors.New", "fmt.Errorf"}, calleeName(in, expr))
	}
	return true
}

// addError adds expr if it is an error that may be nil.
func (v validator) addError(expr, condition ast.Expr) {
	if expr != nil && v.pkg.TypesInfo.TypeOf(expr) == errorType && !v.isNonNilError(v.declaration, expr, condition) {
		v.addGuard(expr, "nil")
	}
}

// addCombinedErrors adds each argument, if statement ends in a call that
// combines errors, and reports whether it does.
func (v validator) addCombinedErrors(statement ast.Stmt) bool {
	call, ok := lastValue(statement).(*ast.CallExpr)
	if !ok || !slices.Contains([]string{"errors.Join", "cmp.Or"}, calleeName(v.declaration, call)) {
		return false
	}
	for _, argument := range call.Args {
		v.addError(argument, nil)
	}
	return true
}

// addCondition adds the operands of condition or, if it has none, all of it.
func (v validator) addCondition(condition ast.Expr, disabledValue bool) {
	if !v.addOperands(condition, disabledValue) {
		v.addGuard(condition, strconv.FormatBool(disabledValue))
	}
}

// addOperands adds each operand that can alone keep expr from disabledValue,
// and reports whether there is any.
func (v validator) addOperands(expr ast.Expr, disabledValue bool) bool {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.UnaryExpr:
		return expr.Op == token.NOT && v.addOperands(expr.X, !disabledValue)
	case *ast.BinaryExpr:
		if expr.Op != token.LAND && expr.Op != token.LOR {
			return false
		}
		if (expr.Op == token.LAND) == disabledValue {
			v.addCondition(expr.X, disabledValue)
			v.addCondition(expr.Y, disabledValue)
			return true
		}
		left, right := v.addOperands(expr.X, disabledValue), v.addOperands(expr.Y, disabledValue)
		return left || right
	case *ast.CallExpr:
		// Callees such as slices.ContainsFunc are monotonic in their predicates.
		for _, argument := range expr.Args {
			if _, isFunction := v.pkg.TypesInfo.TypeOf(argument).(*types.Signature); isFunction {
				v.addOperands(argument, disabledValue)
			}
		}
	case *ast.FuncLit:
		v.visitPredicate(declaration{v.pkg, v.function, expr}, disabledValue)
	}
	if d, found := v.resolve(v.declaration, ast.Unparen(expr)); found {
		v.visitPredicate(d, disabledValue)
	}
	return false
}

func (v validator) addGuard(expr ast.Expr, disabledValue string) {
	v.guards[expr] = guard{
		name: v.function + ": " + types.ExprString(expr), pkg: v.pkg, disabledValue: disabledValue,
		start: v.pkg.Fset.Position(expr.Pos()), end: v.pkg.Fset.Position(expr.End()),
	}
}

// lastValue returns the last expression that a statement returns or assigns, or nil.
func lastValue(statement ast.Stmt) ast.Expr {
	switch s := statement.(type) {
	case *ast.AssignStmt:
		return s.Rhs[len(s.Rhs)-1]
	case *ast.ReturnStmt:
		if len(s.Results) > 0 {
			return s.Results[len(s.Results)-1]
		}
	}
	return nil
}

func calleeName(in declaration, call *ast.CallExpr) string {
	if function, ok := typeutil.Callee(in.pkg.TypesInfo, call).(*types.Func); ok {
		return function.FullName()
	}
	return ""
}

func containsReturn(statements []ast.Stmt) bool {
	return containsNode(&ast.BlockStmt{List: statements}, func(node ast.Node) bool {
		_, returns := node.(*ast.ReturnStmt)
		return returns
	})
}

// containsNode does not search function literals.
func containsNode(root ast.Node, matches func(ast.Node) bool) (found bool) {
	ast.Inspect(root, func(node ast.Node) bool {
		found = found || matches(node)
		_, isLiteral := node.(*ast.FuncLit)
		return !found && !isLiteral
	})
	return found
}
