package packaging

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestReleaseRejectsInvalidArguments(t *testing.T) {
	requirePrograms(t, "bash")
	sh := copyWorkingTree(t)
	sh.expectFailure(2, "give a version", "scripts/release")
	sh.expectFailure(2, "give a version", "scripts/release", "linux/amd64")
	sh.expectFailure(2, "give a version", "scripts/release", "v1 -X main.other=2")
	sh.expectFailure(2, "plan9/386 is not one of", "scripts/release", "v1.0.0", "linux/amd64", "plan9/386")
}

// The test builds one target of each kind: a tar with cgo, and a zip without.
func TestReleaseArchives(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test requires GNU tar, and runs the Linux build")
	}
	requirePrograms(t, "bash", "gcc", "tar", "gzip", "zip", "sha256sum")
	buildRelease := func(sh shell) shell {
		sh.withEnv("SOURCE_DATE_EPOCH=1700000000", "CC_windows_amd64=", "DIST=").
			mustRun("scripts/release", "v0.5.6", "linux/"+runtime.GOARCH, "windows/amd64")
		return sh.withDir(filepath.Join(sh.dir, "dist"))
	}
	dist := buildRelease(copyWorkingTree(t))
	linux, windows := "tombola_v0.5.6_linux_"+runtime.GOARCH, "tombola_v0.5.6_windows_amd64"
	expectEqual(t, "the output of sha256sum", dist.withEnv("LC_ALL=C").mustRun("sha256sum", "--check", "SHA256SUMS"), linux+".tar.gz: OK\n"+windows+".zip: OK")

	dist.mustRun("tar", "-xf", linux+".tar.gz")
	binary := filepath.Join(dist.dir, linux, "tombola")
	checkStandaloneBinary(t, binary, "v0.5.6")
	expectContains(t, readFile(t, filepath.Join(dist.dir, linux, "BUILD.txt")), "tokens: yes")
	// Only a build with cgo looks for the module.
	dist.expectFailure(1, "correct module-path", binary, "card", "list", "--card", "pkcs11:?module-path=/nowhere.so")

	archive, err := zip.OpenReader(filepath.Join(dist.dir, windows+".zip"))
	requireNoError(t, err)
	defer archive.Close()
	buildNotes, err := fs.ReadFile(archive, windows+"/BUILD.txt")
	requireNoError(t, err)
	expectContains(t, string(buildNotes), "tokens: no")
	checker, err := fs.ReadFile(archive, windows+"/checker.html")
	requireNoError(t, err)
	expectEqual(t, "the archive's checker", strings.TrimSpace(string(checker)), dist.mustRun(binary, "checker"))
	exe, err := fs.ReadFile(archive, windows+"/tombola.exe")
	requireNoError(t, err)
	info, err := buildinfo.Read(bytes.NewReader(exe))
	requireNoError(t, err)
	for setting := range strings.FieldsSeq("GOOS=windows GOARCH=amd64 CGO_ENABLED=0") {
		expectContains(t, info.String(), setting)
	}

	// The second checkout has a different path, modification times and file modes.
	second := copyWorkingTree(t)
	requireNoError(t, os.Chmod(filepath.Join(second.dir, "docs", "cards.md"), 0o600))
	secondDist := buildRelease(second.withEnv("TZ=Asia/Tokyo"))
	expectEqual(t, "a second build's SHA256SUMS", secondDist.mustRun("cat", "SHA256SUMS"), dist.mustRun("cat", "SHA256SUMS"))
}
