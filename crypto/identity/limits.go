package identity

const (
	// MaxCertificateSize bounds one DER certificate. A citizen card's is about 2 KiB.
	MaxCertificateSize = 8 << 10
	// MaxIntermediates bounds the certificates that a signer presents in addition to its own.
	MaxIntermediates = 4
	// MaxFileSize bounds a software card, a list and a roots file.
	MaxFileSize = 4 << 20
	// maxTrustSize bounds the DER in a [Trust], which every peer is sent.
	maxTrustSize = 384 << 10

	maxAuthorities = 128
	maxCRLs        = 64
	// maxTrustChecks bounds the signatures that compiling a Trust verifies.
	maxTrustChecks = 512

	minRSABits = 2048
	maxRSABits = 8192

	// maxHolderLength is the longest common name that RFC 5280 allows, in characters.
	maxHolderLength = 64
)
