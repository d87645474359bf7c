// Package signidice draws random numbers that neither of two parties can bias.
//
// The house fixes an RSA key and proves that it is a permutation, so that every
// digest has exactly one signature. A player makes a digest that the house
// cannot predict, and the house signs it. The player cannot predict the
// signature, the house cannot choose it, and its hash seeds a [Generator].
//
// The house learns each result first. The caller's protocol must handle a house
// that then withholds the signature.
package signidice
