// Package inspector is the page that paydrill serve and paydrill sink show at /, and the control
// routes that only it needs. The page is plain ES modules, served as they are written.
package inspector

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/paydrill/paydrill/internal/controlapi"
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
// The page names every module, so that they load at once and not import by import.
func loadFiles() map[string]file {
	bodies, digest := map[string][]byte{}, sha256.New()
	var names []string
	_ = fs.WalkDir(web, "web", func(name string, entry fs.DirEntry, _ error) error { // embedded files can always be read
		if !entry.IsDir() {
			body, _ := web.ReadFile(name)
			name = strings.TrimPrefix(name, "web/")
			names, bodies[name] = append(names, name), body
			digest.Write(body)
		}
		return nil
	})
	// The mime package asks the system, which on Windows may call JavaScript plain text.
	kinds := map[string]struct{ mediaType, link string }{
		".css": {"text/css; charset=utf-8", "stylesheet"},
		".js":  {"text/javascript; charset=utf-8", "modulepreload"},
		".svg": {"image/svg+xml", "icon"},
	}
	base := fmt.Sprintf("%s%x/", filesPath, digest.Sum(nil)[:6])
	files := map[string]file{}
	var links strings.Builder
	for _, name := range names {
		if kind, ok := kinds[path.Ext(name)]; ok {
			files[base+name] = file{kind.mediaType, "max-age=31536000, immutable", bodies[name]}
			fmt.Fprintf(&links, "<link rel=%q href=%q>\n", kind.link, base+name)
		}
	}
	page := strings.NewReplacer("<!-- links -->\n", links.String(), "{base}", base).Replace(string(bodies["index.html"]))
	files["/"] = file{"text/html; charset=utf-8", "no-cache", []byte(page)}
	return files
}
