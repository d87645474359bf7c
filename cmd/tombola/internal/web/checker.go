package web

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"sync"
)

const checkerTemplate = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tombola receipt checker</title>
<link rel="icon" href="data:,">
<style>%s</style>
<body>
<p>This checker needs JavaScript. Open the file in a current browser, not in a preview, or run “tombola audit” on the receipt.</p>
<script>%s</script>
`

// A checkerPage is the offline checker and its content security policy.
type checkerPage struct {
	html   []byte
	policy string
}

var loadChecker = sync.OnceValues(func() (checkerPage, error) {
	script, scriptErr := bundleModules(static, "checker/main.js")
	sharedStyle, sharedErr := readText(static, "public/style.css")
	ownStyle, ownErr := readText(static, "checker/checker.css")
	style := sharedStyle + ownStyle
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'",
		formatHashSource(script), formatHashSource(style))
	return checkerPage{fmt.Appendf(nil, checkerTemplate, policy, style, script), policy}, errors.Join(scriptErr, sharedErr, ownErr)
})

// formatHashSource returns the source expression that allows an inline element with this text.
func formatHashSource(text string) string {
	digest := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
}

// BuildChecker returns the offline receipt checker: one HTML file, with the phone's verifier
// inlined. The caller must not change it.
func BuildChecker() ([]byte, error) {
	checker, err := loadChecker()
	return checker.html, err
}

// serveChecker serves the checker as a page or, with the query parameter download, as a file.
func serveChecker(w http.ResponseWriter, r *http.Request) {
	checker, err := loadChecker()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", checker.policy+"; frame-ancestors 'none'")
	if r.URL.Query().Has("download") {
		w.Header().Set("Content-Disposition", `attachment; filename="tombola-checker.html"`)
	}
	_, _ = w.Write(checker.html) // a write fails only if the client has disconnected
}
