module github.com/tombola-p2p/tombola/crypto/deck/kyberbench

go 1.27

require (
	github.com/drand/kyber v1.3.3
	github.com/tombola-p2p/tombola v0.0.0
)

require (
	filippo.io/edwards25519 v1.2.0 // indirect
	github.com/gtank/ristretto255 v0.2.0 // indirect
	go.dedis.ch/fixbuf v1.0.3 // indirect
	golang.org/x/crypto v0.62.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
)

replace github.com/tombola-p2p/tombola => ../../..
