package web

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gtank/ristretto255"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The test vectors of RFC 9496, by de Valence, Grigg, Hamburg, Lovecruft, Tankersley and Valsorda.
var (
	// Appendix A.1: the generator times 0 to 15.
	generatorMultiples = []string{
		"0000000000000000000000000000000000000000000000000000000000000000",
		"e2f2ae0a6abc4e71a884a961c500515f58e30b6aa582dd8db6a65945e08d2d76",
		"6a493210f7499cd17fecb510ae0cea23a110e8d5b901f8acadd3095c73a3b919",
		"94741f5d5d52755ece4f23f044ee27d5d1ea1e2bd196b462166b16152a9d0259",
		"da80862773358b466ffadfe0b3293ab3d9fd53c5ea6c955358f568322daf6a57",
		"e882b131016b52c1d3337080187cf768423efccbb517bb495ab812c4160ff44e",
		"f64746d3c92b13050ed8d80236a7f0007c3b3f962f5ba793d19a601ebb1df403",
		"44f53520926ec81fbd5a387845beb7df85a96a24ece18738bdcfa6a7822a176d",
		"903293d8f2287ebe10e2374dc1a53e0bc887e592699f02d077d5263cdd55601c",
		"02622ace8f7303a31cafc63f8fc48fdc16e1c8c8d234b2f0d6685282a9076031",
		"20706fd788b2720a1ed2a5dad4952b01f413bcf0e7564de8cdc816689e2db95f",
		"bce83f8ba5dd2fa572864c24ba1810f9522bc6004afe95877ac73241cafdab42",
		"e4549ee16b9aa03099ca208c67adafcafa4c3f3e4e5303de6026e3ca8ff84460",
		"aa52e000df2e16f55fb1032fc33bc42742dad6bd5a8fc0be0167436c5948501f",
		"46376b80f409b29dc2b5f6f0c52591990896e5716f41477cd30085ab7f10301e",
		"e0c418f7c8d9c4cdd7395b93ea124f3ad99021bb681dfc3302a9d99a2e53e64e",
	}
	// Appendix A.2.
	invalidEncodings = []string{
		"00ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
		"ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
		"f3ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
		"edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
		"0100000000000000000000000000000000000000000000000000000000000000",
		"01ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
		"ed57ffd8c914fb201471d1c3d245ce3c746fcbe63a3679d51b6a516ebebe0e20",
		"c34c4e1826e5d403b78e246e88aa051c36ccf0aafebffe137d148a2bf9104562",
		"c940e5a4404157cfb1628b108db051a8d439e1a421394ec4ebccb9ec92a8ac78",
		"47cfc5497c53dc8e61c91d17fd626ffb1c49e2bca94eed052281b510b1117a24",
		"f1c6165d33367351b0da8f6e4511010c68174a03b6581212c71c0e1d026c3c72",
		"87260f7a2f12495118360f02c26a470f450dadf34a413d21042b43b9d93e1309",
		"26948d35ca62e643e26a83177332e6b6afeb9d08e4268b650f1f5bbd8d81d371",
		"4eac077a713c57b4f4397629a4145982c661f48044dd3f96427d40b147d9742f",
		"de6a7b00deadc788eb6b6c8d20c0ae96c2f2019078fa604fee5b87d6e989ad7b",
		"bcab477be20861e01e4a0e295284146a510150d9817763caf1a6f4b422d67042",
		"2a292df7e32cababbd9de088d1d1abec9fc0440f637ed2fba145094dc14bea08",
		"f4a9e534fc0d216c44b218fa0c42d99635a0127ee2e53c712f70609649fdff22",
		"8268436f8c4126196cf64b3c7ddbda90746a378625f9813dd9b8457077256731",
		"2810e5cbc2cc4d4eece54f61c6f69758e289aa7ab440b3cbeaa21995c2f4232b",
		"3eb858e78f5a7254d8c9731174a94f76755fd3941c0ac93735c07ba14579630e",
		"a45fdc55c76448c049a1ab33f17023edfb2be3581e9c7aade8a6125215e04220",
		"d483fe813c6ba647ebbfd3ec41adca1c6130c2beeee9d9bf065c8d151c5f396e",
		"8a2e1d30050198c65a54483123960ccc38aef6848e1ec8f5f780e8523769ba32",
		"32888462f8b486c68ad7dd9610be5192bbeaf3b443951ac1a8118419d9fa097b",
		"227142501b9d4355ccba290404bde41575b037693cef1f438c47f8fbf35d1165",
		"5c37cc491da847cfeb9281d407efc41e15144c876e0170b499a96a22ed31e01e",
		"445425117cb8c90edcbc7c1cc0e74f747f2c1efa5630a967c64f287792a48a4b",
		"ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
	}
)

func readRandomBytes(source *rand.ChaCha8, length int) []byte {
	data := make([]byte, length)
	_, _ = source.Read(data) // it never fails
	return data
}

func TestVerifierPassesRFC9496Vectors(t *testing.T) {
	t.Parallel()
	expectScriptOutputs(t, `(hex, n) => {
		const point = curve.decodeRistretto(decodeHex(hex));
		return point && [point, curve.multiplyPoint(curve.GENERATOR, BigInt(n))].map((p) => encodeHex(curve.encodeRistretto(p)));
	}`, func(addCase func(expected any, args ...any)) {
		for n, encoding := range generatorMultiples {
			addCase([]string{encoding, encoding}, encoding, n)
		}
		for _, encoding := range invalidEncodings {
			addCase(nil, encoding, 0)
		}
	})
}

func TestVerifierDecryptsLikeGo(t *testing.T) {
	t.Parallel()
	source := rand.NewChaCha8([32]byte{1})
	expectScriptOutputs(t, `(uHex, vHex, secretHex) => {
		const [u, v] = [uHex, vHex].map((hex) => curve.decodeRistretto(decodeHex(hex)));
		const mask = u && curve.multiplyPoint(u, decodeLittleEndian(decodeHex(secretHex)));
		return mask && encodeHex(curve.encodeRistretto(curve.addPoints(v, curve.negatePoint(mask))));
	}`, func(addCase func(expected any, args ...any)) {
		for range 400 {
			encodedU := readRandomBytes(source, 32)
			encodedU[0] &^= 1 // a quarter of such strings are valid
			encodedU[31] &^= 0x80
			v := must.Get(ristretto255.NewIdentityElement().SetUniformBytes(readRandomBytes(source, 64)))
			secret := must.Get(ristretto255.NewScalar().SetUniformBytes(readRandomBytes(source, 64)))
			var expected any
			if u, err := ristretto255.NewIdentityElement().SetCanonicalBytes(encodedU); err == nil {
				expected = hex.EncodeToString(u.Subtract(v, u.ScalarMult(secret, u)).Bytes())
			}
			addCase(expected, hex.EncodeToString(encodedU), hex.EncodeToString(v.Bytes()), hex.EncodeToString(secret.Bytes()))
		}
	})
}

func TestVerifierHashesLikeGo(t *testing.T) {
	t.Parallel()
	source := rand.NewChaCha8([32]byte{2})
	expectScriptOutputs(t, `(hex) => [runSync(sha2.computeSha256(decodeHex(hex))), sha2.computeSha512(decodeHex(hex))].map(encodeHex).join(" ")`,
		func(addCase func(expected any, args ...any)) {
			for length := range 260 {
				if length == 259 {
					length = 70_000
				}
				message := readRandomBytes(source, length)
				addCase(fmt.Sprintf("%x %x", sha256.Sum256(message), sha512.Sum512(message)), hex.EncodeToString(message))
			}
		})
}

func TestVerifierEncodesCBORLikeGo(t *testing.T) {
	t.Parallel()
	expectScriptOutputs(t, `(value) => encodeHex(runSync(encodeCbor(value)))`, func(addCase func(expected any, args ...any)) {
		values := []any{1<<32 - 1, "Zoë 🎱", map[int]any{10: []int{}, 2: map[int]string{1: ""}}}
		for _, n := range []int{0, 23, 24, 255, 256, 65535, 65536} {
			values = append(values, n, strings.Repeat("x", n), make([]int, n))
		}
		for _, value := range values {
			addCase(hex.EncodeToString(wire.Encode(value)), value)
		}
	})
}

// listSmallOrderEncodings returns every encoding, canonical or not, of a point whose order divides 8.
func listSmallOrderEncodings() (encodings [][]byte) {
	zeros, ones := strings.Repeat("00", 31), strings.Repeat("ff", 30)+"7f"
	for _, y := range []string{
		"00" + zeros, "01" + zeros, "ec" + ones, "ed" + ones, "ee" + ones, // 0, 1, -1, p and p + 1
		"c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
		"26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
	} {
		for _, sign := range []byte{0, 0x80} {
			encoding := must.Get(hex.DecodeString(y))
			encoding[31] |= sign
			encodings = append(encodings, encoding)
		}
	}
	return encodings
}

// addGroupOrder returns signature with the group's order added to S, which leaves its equation true.
func addGroupOrder(signature []byte) []byte {
	order, _ := new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)
	s := slices.Clone(signature[32:])
	slices.Reverse(s)
	order.Add(order, new(big.Int).SetBytes(s)).FillBytes(s)
	slices.Reverse(s)
	return slices.Concat(signature[:32], s)
}

func TestVerifierAcceptsSameSignaturesAsGo(t *testing.T) {
	t.Parallel()
	source := rand.NewChaCha8([32]byte{3})
	expectScriptOutputs(t, `(...args) => curve.verifyEd25519(...args.map(decodeHex))`, func(addCase func(expected any, args ...any)) {
		addSignature := func(key, message, signature []byte) bool {
			isValid := ed25519.Verify(key, message, signature)
			addCase(isValid, hex.EncodeToString(key), hex.EncodeToString(message), hex.EncodeToString(signature))
			return isValid
		}
		for length := range 20 {
			privateKey, message := ed25519.NewKeyFromSeed(readRandomBytes(source, 32)), readRandomBytes(source, 8*length)
			key, signature := privateKey[32:], ed25519.Sign(privateKey, message)
			addSignature(key, message, signature)
			addSignature(key, message, signature[:63])
			addSignature(key, message, addGroupOrder(signature))
			for range 4 {
				changed := slices.Concat(key, signature, message)
				bit := source.Uint64() % uint64(8*len(changed))
				changed[bit/8] ^= 1 << (bit % 8)
				addSignature(changed[:32], changed[96:], changed[32:96])
			}
		}
		// Implementations differ on these: whether they multiply by the cofactor, and which encodings they accept.
		validCount := 0
		for _, key := range listSmallOrderEncodings() {
			for _, r := range listSmallOrderEncodings() {
				if addSignature(key, readRandomBytes(source, 8), slices.Concat(r, make([]byte, 32))) {
					validCount++
				}
			}
		}
		if validCount == 0 {
			t.Error("Go accepts no signature by a key of small order, expected some")
		}
	})
}
