package inspector

import (
	"encoding/base64"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func (r *rig) call(status int, method, path, body string) gjson.Result {
	request, _ := http.NewRequest(method, r.server.URL+path, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	r.Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	r.Expect(response.StatusCode, err).To(Equal(status), "%s", answer)
	return gjson.ParseBytes(answer)
}

func TestThePartsOfASignedStringJoinToWhatWasSigned(t *testing.T) {
	r := newRig(t, "rivopay", harness.Config{})
	id := r.to(harness.SinkPath).emit(control.Emit{Event: "settled"})
	var joined []byte
	for _, part := range r.call(200, "GET", "/_control/events/"+id+"/attempts/1", "").Get("signed.parts.#.startBase64").Array() {
		piece, err := base64.StdEncoding.DecodeString(part.Str)
		r.Expect(err).NotTo(HaveOccurred())
		joined = append(joined, piece...)
	}
	request, _ := r.sandbox.Sink().Get(1)
	r.Expect(string(joined)).To(Equal(request.Headers.Get("X-Webhook-Timestamp") + "\n" + string(request.Body)))
	r.Expect(r.call(200, "GET", "/_control/sink/1/curl", "").Get("curl").Str).To(And(HavePrefix("curl "), ContainSubstring(string(request.Body))))
	r.Expect(r.call(404, "GET", "/_control/events/"+id+"/attempts/2", "").Get("detail").Str).To(ContainSubstring("it has had 1"))
}

func TestASecretThatIsSignedIsNeverAPart(t *testing.T) {
	r := newRig(t, "wompi", harness.Config{})
	id := r.to(harness.SinkPath).emit(control.Emit{Event: "settled"})
	parts := r.call(200, "GET", "/_control/events/"+id+"/attempts/1?reveal=true", "").Get("signed.parts")
	r.Expect(parts.Get(`#(name=="secret").bytes`).Raw).To(Equal("0"))
}

func TestAnEventIsSavedWithItsFailures(t *testing.T) {
	r := newRig(t, "bolivar", harness.Config{})
	r.Expect(r.sandbox.FailingReceiver().SetScript("500,503,200")).To(Succeed())
	id := r.to(harness.FailingReceiverPath).emit(control.Emit{Event: "reversed"})
	r.Expect(r.sandbox.Advance(t.Context(), time.Hour)).To(Succeed())
	r.Expect(r.call(200, "GET", "/_control/events/"+id+"/scenario", "").Get("yaml").Str).To(And(ContainSubstring("payment.reversed"), MatchRegexp(`500, ?503`)))
}

func TestAPasteCannotNameAFile(t *testing.T) {
	r := newRig(t, "bolivar", harness.Config{})
	r.Expect(r.call(400, "POST", "/_control/explain", `{"capture":"{}","provider":"./acme.yaml"}`).Get("detail").Str).To(ContainSubstring("unknown provider"))
}

func TestOnlyAVisitGetsThePage(t *testing.T) {
	g := NewWithT(t)
	handler := Beside(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	for line, status := range map[string]int{"GET /": 200, "POST /": 418, "GET /?challenge=1": 418, "GET /index.html": 418} {
		method, path, _ := strings.Cut(line, " ")
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
		g.Expect(answer.Code).To(Equal(status), line)
		g.Expect(strings.HasPrefix(answer.Header().Get("Content-Security-Policy"), "default-src 'none'")).To(Equal(status == 200), line)
	}
}

func TestTheManualListsEveryRoute(t *testing.T) {
	r := newRig(t, "bolivar", harness.Config{})
	manual := testenv.Page(t, "docs/control-api.md")
	for path, methods := range r.call(200, "GET", "/_control/openapi.json", "").Get("paths").Map() {
		for method := range methods.Map() {
			r.Expect(manual).To(ContainSubstring("`" + strings.ToUpper(method) + " " + path + "`"))
		}
	}
}

func TestEveryTextHasItsSpanish(t *testing.T) {
	g, holes := NewWithT(t), regexp.MustCompile(`\{\d\}`)
	var english, translated []string
	g.Expect(fs.WalkDir(web, "web/js", func(name string, _ fs.DirEntry, err error) error {
		source, _ := web.ReadFile(name) // a folder has none
		for _, call := range regexp.MustCompile(`\bt\('(.*?)'[,)]`).FindAllSubmatch(source, -1) {
			english = append(english, string(call[1]))
		}
		return err
	})).To(Succeed())
	catalogue, _ := web.ReadFile("web/js/es.js")
	for _, entry := range regexp.MustCompile(`(?m)^  '(.*)': '(.+)',$`).FindAllStringSubmatch(string(catalogue), -1) {
		translated = append(translated, entry[1])
		g.Expect(holes.FindAllString(entry[2], -1)).To(ConsistOf(holes.FindAllString(entry[1], -1)), entry[1])
	}
	g.Expect(english).NotTo(BeEmpty())
	g.Expect(translated).To(ConsistOf(slices.Compact(slices.Sorted(slices.Values(english)))))
}
