package main

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
)

func runRNG(t *testing.T, args string) string {
	t.Helper()
	return startTombola(t, strings.Fields("rng "+args)...).requireSuccess().stdoutText()
}

func TestRNGOutputIsDeterministicWithSeed(t *testing.T) {
	const expected = "4534114858426440477\t6895804581804447892\n14109846111094167256\t5609539146817544237\n634078474832273217\t7589807897618132000\n"
	for _, coreCount := range []string{"1", "7"} {
		p := command{env: []string{"GOMAXPROCS=" + coreCount}, args: strings.Fields("rng --seed 1 --count 3 --columns 2")}.start(t)
		if got := p.requireSuccess().stdoutText(); got != expected {
			t.Errorf("output with GOMAXPROCS=%s is %q, expected %q", coreCount, got, expected)
		}
	}
	if a, b := runRNG(t, ""), runRNG(t, ""); a == b || strings.Count(a, "\n") != 10 || strings.Contains(a, "\t") {
		t.Errorf("two runs without flags printed %q and %q, expected different outputs of 10 lines and 1 column", a, b)
	}
}

func TestRNGOutputFormatsAreConsistent(t *testing.T) {
	digest, _ := new(big.Int).SetString(strings.Fields(runRNG(t, "--seed 1 --raw"))[1], 10)
	if got := runRNG(t, fmt.Sprintf("--digest %064x --count 2", digest)); got != "14109846111094167256\n5609539146817544237\n" {
		t.Errorf("output for the second digest is %q, expected line 2 of --seed 1", got)
	}
	if got := runRNG(t, "--digest 000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f --range 37 --count 4"); got != "5\n13\n7\n14\n" {
		t.Errorf("output for the test vector is %q, expected 5, 13, 7, 14", got)
	}
	path := filepath.Join(t.TempDir(), "out")
	runToFile := func(args string) []byte {
		p := startTombola(t, append(strings.Fields("rng --seed 1 --count 2 --binary "+args), "--out", path)...).requireSuccess()
		data, _ := os.ReadFile(path)
		if p.stdoutText() != "" || !strings.Contains(p.stderrText(), "2 of 2 lines (100%)") {
			t.Errorf("--out printed stdout %q and stderr %q, expected only progress on stderr", p.stdoutText(), p.stderrText())
		}
		return data
	}
	if data := runToFile("--columns 3"); len(data) != 48 || binary.BigEndian.Uint64(data[32:]) != 5609539146817544237 {
		t.Errorf("--binary wrote %x, expected 48 bytes that match the text output", data)
	}
	if data := runToFile("--raw"); len(data) != 64 || new(big.Int).SetBytes(data[32:]).Cmp(digest) != 0 {
		t.Errorf("--binary --raw wrote %x, expected 64 bytes that end with the second digest", data)
	}
}

func TestRNGUsageErrors(t *testing.T) {
	for _, args := range []string{
		"--range 0", "--range -1", "--range 18446744073709551616", "--count -1", "--count 18446744073709551616", "--count 1e3",
		"--columns 0", "--columns 4294967297", "--seed -1", "--seed 18446744073709551616", "--digest 00", "--digest=",
		"--raw --range 6", "--binary --range 6", "--seed 1 --digest " + strings.Repeat("0", 64), "--count 4294967297 --digest " + strings.Repeat("0", 64),
	} {
		if p := startTombola(t, strings.Fields("rng "+args)...); p.waitForExit() != 2 || p.stdoutText() != "" {
			t.Errorf("%s: exit status is %d, expected 2 and empty stdout; stderr: %q", args, p.waitForExit(), p.stderrText())
		}
	}
}

func TestRNGDoesNotOverwriteTranscript(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.tombola")
	startTombola(t, "demo", "--game", "dice", "--players", "1", "--bets", "0", "--deadline", "1m", "--out", path).requireSuccess()
	if p := (command{env: []string{"TOMBOLA_OUT=" + path}, args: []string{"rng"}}).start(t); p.waitForExit() != 2 {
		t.Errorf("exit status is %d, expected 2: %s", p.waitForExit(), p.stderrText())
	}
	startTombola(t, "audit", path).requireSuccess()
}

func TestRNGChiSquared(t *testing.T) {
	const pocketCount, drawCount = 37, 37_000
	var counts [pocketCount]float64
	for field := range strings.FieldsSeq(runRNG(t, "--seed 2 --range 37 --count 100 --columns 370")) {
		n, _ := strconv.Atoi(field)
		counts[n]++
	}
	var chiSquared float64
	for _, count := range counts {
		deviation := count - drawCount/pocketCount
		chiSquared += deviation * deviation / (drawCount / pocketCount)
	}
	if chiSquared < 15.3 || chiSquared > 68 { // the 0.001 and 0.999 quantiles for 36 degrees of freedom
		t.Errorf("chi-squared is %.1f, expected 15.3 to 68", chiSquared)
	}
}

// BenchmarkRNG generates lines on every core, interleaved with the same number of raw RSA
// signatures. of-bare is the ratio of the two rates.
func BenchmarkRNG(b *testing.B) {
	const batchSize = 500
	e, err := newExchange(game.Secret{})
	if err != nil {
		b.Fatal(err)
	}
	key, err := rsa.GenerateKey(rand.Reader, signidice.KeyBits)
	if err != nil {
		b.Fatal(err)
	}
	var rngDuration, baselineDuration time.Duration
	coreCount, l := runtime.GOMAXPROCS(0), lineFormat{columnCount: 1, limit: math.MaxUint64}
	for b.Loop() {
		startTime := time.Now()
		if err := l.writeLines(b.Context(), io.Discard, e.newLineSource(uint64(batchSize*coreCount)), func(uint64) {}); err != nil {
			b.Fatal(err)
		}
		baselineStartTime := time.Now()
		var signers sync.WaitGroup
		for range coreCount {
			signers.Go(func() {
				for range batchSize {
					if _, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, make([]byte, 32)); err != nil {
						b.Error(err)
					}
				}
			})
		}
		signers.Wait()
		rngDuration, baselineDuration = rngDuration+baselineStartTime.Sub(startTime), baselineDuration+time.Since(baselineStartTime)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*batchSize*coreCount)/rngDuration.Seconds(), "lines/s")
	b.ReportMetric(float64(b.N*batchSize*coreCount)/baselineDuration.Seconds(), "bare-signatures/s")
	b.ReportMetric(baselineDuration.Seconds()/rngDuration.Seconds(), "of-bare")
}
