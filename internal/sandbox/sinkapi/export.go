package sinkapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/paydrill/paydrill/internal/shared/version"
	"github.com/paydrill/paydrill/sink"
)

// An export stays within what explain and replay read.
const (
	maxExport        = 120 << 20
	maxExportHeaders = 500
)

// archive is an HTTP Archive, version 1.2. Its entries are made one at a time, as it is sent.
type archive struct {
	Log      harLog `json:"log"`
	requests []sink.Request
}

// newArchive takes a page that is newest first, and keeps the newest requests that fit in room bytes.
func newArchive(page sink.Page, room int) archive {
	var kept []sink.Request
	var notes []string
	if page.Dropped > 0 {
		notes = append(notes, fmt.Sprintf("The sink had dropped %d older requests.", page.Dropped))
	}
	crowded := 0
	for i, request := range page.Requests {
		if len(request.Headers) > maxExportHeaders {
			crowded++
			continue
		}
		if room -= len(entryJSON(request)) + len(",\n"); room < 0 && len(kept) > 0 {
			notes = append(notes, fmt.Sprintf("%d older requests did not fit in %d MiB; export them with --cursor %d.",
				len(page.Requests)-i, maxExport>>20, kept[len(kept)-1].ID))
			break
		}
		kept = append(kept, request)
	}
	if crowded > 0 {
		notes = append(notes, fmt.Sprintf("%d requests with over %d headers are left out.", crowded, maxExportHeaders))
	}
	slices.Reverse(kept)
	return archive{harLog{Version: "1.2", Creator: harCreator{"paydrill", version.String()}, Comment: strings.Join(notes, " ")}, kept}
}

func entryJSON(request sink.Request) []byte {
	text, _ := json.Marshal(newEntry(request)) // it holds nothing that can fail
	return text
}

// ServeHTTP repeats the comment in a header, for a caller that streams the body to a file.
func (a archive) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Paydrill-Comment", a.Log.Comment)
	frame, _ := json.Marshal(a) // it holds nothing that can fail
	head, tail, _ := strings.Cut(string(frame), `"entries":null`)
	fmt.Fprint(w, head, `"entries":[`)
	separator := "\n"
	for _, request := range a.requests {
		if _, err := fmt.Fprintf(w, "%s%s", separator, entryJSON(request)); err != nil {
			return
		}
		separator = ",\n"
	}
	fmt.Fprint(w, "\n]", tail, "\n")
}
