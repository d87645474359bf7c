// Package guardtest is a mutation test for validators. It finds each guard in
// their source, disables one at a time, and requires a TestForged test to fail.
//
// A validator is a function that a root function references, directly or not,
// and whose last result is an error, a pointer or a bool. Function literals
// without results are skipped, because they apply a valid message. A guard is:
//
//   - each || operand of a condition that rejects, or that enables a check;
//   - each && operand of a condition that accepts;
//   - each such operand in the variables, functions and predicates that those
//     conditions use;
//   - each error that is returned, assigned or combined with no condition.
//
// The cases of a switch with a tag are not guards.
package guardtest
