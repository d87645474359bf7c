// Package deck lets seats that do not trust each other shuffle a deck of
// numbers and open it one card at a time. It has no game or network code.
//
// A deal has four steps:
//
//  1. Each seat makes a [Dealing]. Their sum is a [Key] that no seat holds and
//     any majority can use. A [Complaint] proves a share invalid.
//  2. Each seat in turn calls [Shuffle] on the last deck, starting from [New],
//     and the others [Verify] it.
//  3. [Order] turns a public hash into the order of the draw.
//  4. For each position, seats publish a [Decryption], and a majority of them
//     gives the number through [Key.Open].
//
// Every function is deterministic: randomness comes from the caller's [Seed].
// No branch or memory address depends on a secret, the permutation included.
// The package's functions are safe for concurrent use, but each value belongs
// to one goroutine at a time, since some fill caches as they are used.
//
// The statements and equations are in docs/proofs.md.
package deck

// Binding is the caller's hash of the table, the deal and the author. Every
// challenge hashes it, so a proof verifies under no other binding.
type Binding [32]byte

// Seed is secret, uniform randomness. It is hashed with the binding and the
// whole statement, so one seed may serve several statements.
type Seed [32]byte
