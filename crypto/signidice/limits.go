package signidice

// The key parameters. Every node must use the same values.
const (
	KeyBits  = 2048
	Size     = KeyBits / 8 // of a modulus, a signature and a root, in bytes
	exponent = 65537
)

// The permutation proof at 128 bits, by Goldberg, Reyzin, Sagga and Baldimtsi
// (ePrint 2018/057), where these are α, m1 and m2.
const (
	minPrimeFactor      = 65537
	squareFreeRootCount = 8 // ⌈128 / log2 α⌉
	rootCount           = 9 // ⌈-128 / log2(1/α + (1 - 1/α)/e)⌉
)

// MaxDraws is how many numbers one seed gives before its counter wraps.
const MaxDraws uint64 = 1 << 32
