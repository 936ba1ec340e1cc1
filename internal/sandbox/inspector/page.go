// Package inspector is the page that paydrill serve and paydrill sink show at /, and the control
// routes that only it needs. The page is plain ES modules, with no build step.
package inspector

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
)

//go:embed web
var web embed.FS

// filesPath is under the control API's prefix, because every other path belongs to the sink.
const filesPath = controlapi.Prefix + "/inspector/"

// policy also forbids, through Trusted Types, every call that would turn text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

type file struct {
	mediaType, caching string
	body               []byte
}

// Beside serves the page and its files, and leaves everything else to rest. They hold no data,
// so they need no token.
func Beside(rest http.Handler) http.Handler {
	files := sync.OnceValue(loadFiles)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wantsPage(r) {
			if found, ok := files()[r.URL.Path]; ok {
				found.serve(w)
				return
			}
		}
		rest.ServeHTTP(w, r)
	})
}

func wantsPage(r *http.Request) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	if r.URL.Path == "/" {
		// Some senders test an endpoint with GET /?challenge=…, which the sink has to record.
		return r.URL.RawQuery == "" || strings.Contains(r.Header.Get("Accept"), "text/html")
	}
	return strings.HasPrefix(r.URL.Path, filesPath)
}

func (f file) serve(w http.ResponseWriter) {
	for name, value := range map[string]string{
		"Content-Type": f.mediaType, "Content-Length": strconv.Itoa(len(f.body)), "Cache-Control": f.caching,
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
	} {
		w.Header().Set(name, value)
	}
	_, _ = w.Write(f.body) // a caller that hung up needs no answer
}

// loadFiles puts the files under a digest of them all, so that a browser can keep them for ever.
// It spends milliseconds on each file, so the style sheets go as one, and so do the modules.
func loadFiles() map[string]file {
	var styles []byte
	sheets, _ := fs.Glob(web, "web/css/*.css") // the pattern is valid
	for _, name := range sheets {
		styles = append(styles, embedded(name)...)
	}
	script, icon := joinModules("web/js/app.js"), embedded("web/icon.svg")
	digest := sha256.Sum256(slices.Concat(styles, script, icon))
	base := fmt.Sprintf("%s%x/", filesPath, digest[:6])
	const forEver = "max-age=31536000, immutable"
	return map[string]file{
		"/":                  {"text/html; charset=utf-8", "no-cache", bytes.ReplaceAll(embedded("web/index.html"), []byte("{base}"), []byte(base))},
		base + "css/all.css": {"text/css; charset=utf-8", forEver, styles},
		base + "all.js":      {"text/javascript; charset=utf-8", forEver, script},
		base + "icon.svg":    {"image/svg+xml", forEver, icon},
	}
}

func embedded(name string) []byte {
	body, err := web.ReadFile(name)
	if err != nil {
		panic(err) // a mistake in the source
	}
	return body
}
