package capture_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/shared/sender"
	"github.com/paydrill/paydrill/internal/support/capture"
)

const (
	body    = `{"reference":"Nómina 1/2!"}`
	headers = "content-type: application/json\nx-signature: abc\n"
	raw     = "POST /hook HTTP/1.1\n" + headers + "\n" + body
)

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

func encoded(text string) string { return quoted(base64.StdEncoding.EncodeToString([]byte(text))) }

type quirk struct {
	name, text string
	form       capture.Form
	// body is the usual one unless it is set.
	body string
}

func quirks() []quirk {
	const listed, mapped = `[{"name":":method","value":"POST"},{"name":"x-signature","value":"abc"}]`, `{"x-signature":["abc"]}`
	crlf := strings.ReplaceAll(raw, "\n", "\r\n")
	chunked := "POST /hook HTTP/1.1\nTransfer-Encoding: chunked\n" + headers + "\n5\n" + body[:5] + fmt.Sprintf("\n%x;ext\n", len(body)-5) + body[5:] + "\n0\n\n"
	return []quirk{
		{"raw", crlf, capture.RawHTTP, ""},
		{"CRs lost", raw, capture.RawHTTP, ""},
		{"LFs lost", strings.ReplaceAll(raw, "\n", "\r"), capture.RawHTTP, ""},
		{"a final newline stays, to be judged", raw + "\n", capture.RawHTTP, body + "\n"},
		{"headers and a body", headers + "\n" + body, capture.RawHTTP, ""},
		{"no blank line", headers + body, capture.RawHTTP, ""},
		{"double spaced", strings.ReplaceAll(raw, "\n", "\n\n"), capture.RawHTTP, ""},
		{"chunked", chunked, capture.RawHTTP, ""},
		{"chunked with CRs", strings.ReplaceAll(chunked, "\n", "\r\n"), capture.RawHTTP, ""},
		{"chat and fences", "[10:32] Ana: it's failing, I tried curl -v too\nAna: look\n```http\n" + raw + "\n```\nthanks!\n", capture.RawHTTP, ""},
		{"JSON in the chat above", "we answer\n{\"error\":\"bad\"}\nto this:\n" + raw, capture.RawHTTP, ""},
		{"labelled parts", "Headers:\n" + headers + "\nand the body was\nBody: " + body + "\nbye", capture.RawHTTP, ""},
		{"a quoted email", "> " + strings.ReplaceAll(raw, "\n", "\n> "), capture.RawHTTP, ""},
		{"a response below", raw + "\nHTTP/1.1 401 Unauthorized\ncontent-type: application/json\n\n{\"error\":1}", capture.RawHTTP, body + "\n"},
		{"cut, in a fence", "```\n" + raw[:len(raw)-6] + "\n```\nbye", capture.RawHTTP, body[:len(body)-6]},

		{"Chrome", `curl 'https://a.example/' -H 'x-signature: abc' --data-raw $'{"reference":"N\u00f3mina 1/2\u0021"}' --compressed`, capture.Curl, ""},
		{"Firefox", `curl 'https://a.example/' -X POST -H 'x-signature: abc' --data-raw $'{"reference":"N\xf3mina 1/2\041"}'`, capture.Curl, ""},
		{"bytes in bash", `curl -sSXPOST --url a.example -H'x-signature: abc' --data-binary $'{"reference":"N\xc3\xb3mina 1/2!"}' | jq`, capture.Curl, ""},
		{"a surrogate pair", `curl -H 'x-signature: abc' -d $'\ud83d\ude00\'\n'`, capture.Curl, "😀'\n"},
		{"nothing is expanded", `curl -H "x-signature: abc" -d "{a,b} \"$HOME\" $(id) ~ *"`, capture.Curl, `{a,b} "$HOME" $(id) ~ *`},
		{"raw data is not a file", `curl -H 'x-signature: abc' --data-raw @file`, capture.Curl, "@file"},
		{"curl in chat", "Ana: it's this\n```\n$ curl https://a.example \\ \r\n\r\n -H 'x-signature: abc' \\\r\n -d '" + body + "'\n```\nit's odd", capture.Curl, ""},
		{"inline code", "I ran `curl -H 'x-signature: abc' -d '" + body + "'` and it's 401", capture.Curl, ""},
		{"backslashes lost", "curl https://a.example\n -H 'x-signature: abc'\n --json '" + body + "'\nit's odd", capture.Curl, ""},
		{"two --json", `curl -H 'x-signature: abc' --json '` + body[:9] + `' --json '` + body[9:] + `'`, capture.Curl, ""},
		{"a here-document", "curl --data-binary @- <<'EOF' \\\n -H 'x-signature: abc'\n" + body + "\nEOF\nit's odd", capture.Curl, body + "\n"},
		{"a here-document, piped", "cat <<EOF | curl -H 'x-signature: abc' -d @-\n" + body + "\nEOF\n", capture.Curl, ""},
		{"a here-document, substituted", "curl -d \"$(cat <<'EOF'\n" + body + "\nEOF\n)\" -H 'x-signature: abc'", capture.Curl, ""},
		{"a here-string", "curl -H 'x-signature: abc' -d @- <<< '" + body + "'", capture.Curl, ""},
		{"echo", "echo -n '" + body + "' | curl -H 'x-signature: abc' --json @-", capture.Curl, ""},
		{"headers and a body in JSON", `{"headers":` + mapped + `,"body":` + quoted(body) + `}`, capture.Record, ""},
		{"cmd", "curl ^\"https://a.example/^\" ^\r\n  -H ^\"x-signature: abc^\" ^\r\n  --data-raw ^\"^{^\\^\"reference^\\^\":^\\^\"N^ómina 1/2^!^\\^\"^}^\"\r\nthanks", capture.CurlCmd, ""},
		{"cmd line ends", "curl ^\"a^\" -H ^\"x-signature: abc^\" -d ^\"a^\n\nb^\\^\\u ^%^c^\"", capture.CurlCmd, "a\nb\\u %c"},
		{"older cmd", "curl \"https://a.example/\" ^\n -H \"x-signature: abc\" ^\n -d \"{\\\"reference\\\":\"\"Nómina 1/2!\"\"}\"", capture.CurlCmd, ""},

		{"HAR", "\ufeff" + `{"log":{"entries":[{"request":{"method":"GET","headers":[]}},{"request":{"headers":` + listed + `,"bodySize":-1,"postData":{"text":` + quoted(body) + `}}}]}}`, capture.HAR, ""},
		{"HAR in base64", `{"log":{"entries":[{"request":{"headers":` + listed + `,"postData":{"encoding":"base64","text":` + encoded(body) + `}}}]}}`, capture.HAR, ""},
		{"one ngrok item", `{"request":{"headers":` + mapped + `,"raw":` + encoded(crlf) + `}}`, capture.Ngrok, ""},
		{"a bare ngrok body", `{"requests":[{"request":{"headers":` + mapped + `,"raw":` + encoded(body) + `}}]}`, capture.Ngrok, ""},
		{"ngrok cut short", `{"request":{"headers":` + mapped + `,"raw":` + encoded(body)[:14] + `"}}`, capture.Ngrok, body[:9]},
		{"a webhook.site list", "here:\n```json\n" + `{"data":[{"headers":` + mapped + `,"content":` + quoted(body) + "}]}\n```", capture.WebhookSite, ""},
		{"Lambda v1", `INFO Event: {"httpMethod":"POST","headers":{"x-signature":"abc"},"multiValueHeaders":` + mapped + `,"body":` + quoted(body) + `}`, capture.Lambda, ""},
		{"a load balancer", `{"requestContext":{"elb":{}},"multiValueHeaders":` + mapped + `,"body":` + encoded(body) + `}`, capture.Lambda, ""},
		{"the sink", `{"total":1,"requests":[{"path":"/","headers":` + mapped + `,"bodyBase64":` + encoded(body) + `}]}`, capture.Paydrill, ""},
	}
}

func TestEachQuirkGivesTheRequest(t *testing.T) {
	for _, quirk := range quirks() {
		t.Run(quirk.name, func(t *testing.T) {
			g := NewWithT(t)
			if quirk.body == "" {
				quirk.body = body
			}
			captured, err := capture.Read([]byte(quirk.text))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(captured.Form).To(Equal(quirk.form))
			g.Expect(captured.Requests).To(HaveLen(1))
			request := captured.Requests[0]
			g.Expect(string(request.Body)).To(Equal(quirk.body))
			g.Expect(request.Method).To(Equal("POST"))
			g.Expect(request.Headers.Values("X-Signature")).To(Equal([]string{"abc"}))
			g.Expect(request.Headers).NotTo(Or(HaveKey("Ana"), HaveKey(":method"), HaveKey("Headers")))
		})
	}
}

func read(g Gomega, text string) *capture.Capture {
	captured, err := capture.Read([]byte(text))
	g.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return captured
}

func TestDetailsAroundTheBody(t *testing.T) {
	g := NewWithT(t)
	g.Expect(read(g, `curl -H 'x-empty;' -H 'x-removed:' -d x`).Requests[0].Headers).To(Equal(wire.Header{"x-empty": {""}}))
	g.Expect(read(g, `curl -H "x-signature: $SIG" -d x`).Requests[0].Unexpanded).To(Equal("$SIG"))
	g.Expect(read(g, "curl -d a ;\ncurl -d b\n").Requests).To(HaveLen(2))
	for _, options := range []string{"--new-option hunter22 https://a.example", "https://a.example --new-option hunter22", "--compressed https://a.example"} {
		g.Expect(read(g, "curl "+options+" -d x").Requests[0].URL).To(Equal("https://a.example"), options)
	}
	g.Expect(read(g, "curl --new-option hunter22 -d x").Requests[0].URL).To(BeEmpty())

	two := read(g, raw+"\nHTTP/1.1 500 Oops\n\n"+raw+"\n\nHTTP/2 401\n").Requests
	g.Expect(two).To(HaveExactElements(HaveField("Status", 500), HaveField("Status", 401)))

	lambda := read(g, `{"path":"/h","headers":{},"queryStringParameters":{"data.id":"7"},"requestContext":{"requestTimeEpoch":1785270095923},"body":"{}"}`).Requests[0]
	g.Expect(lambda.URL).To(Equal("/h?data.id=7"))
	g.Expect(lambda.Received.UnixMilli()).To(BeEquivalentTo(1785270095923))
}

func TestADumpKeepsItsDeliveries(t *testing.T) {
	g := NewWithT(t)
	dump := read(g, `{"id":"7/0","event_type":"payment.settled","aggregate_id":"p","status":"dead","deliveries":[
		{"attempt":1,"status_code":500},{"attempt":2,"status_code":null,"error":"timeout","duration_ms":5003},{"attempt":3,"error":"connect ECONNREFUSED"}]}`).Dumps[0]
	g.Expect(dump.Deliveries).To(HaveExactElements(
		HaveField("Status", 500), And(HaveField("Failure", wire.Timeout), HaveField("Duration", 5003*time.Millisecond)), HaveField("Failure", wire.Unreachable)))
	g.Expect(dump.RetryPath()).To(Equal("/v1/events/7%2F0/retry"))
}

func TestBadInputNamesItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		" \n":                    "it is empty",
		"hello, it fails":        "looked for raw HTTP",
		`{"log":{"entries":[]}}`: "no request with a body",
		`{"log":{"entries":[{"request":{"headers":[`:          "cut short",
		"{\"log\":\n{\"entries\":[\n{\"a\":1,}]}}":            "damaged on line 3",
		`{"headers":{},"body":"%%%%","isBase64Encoded":true}`: "marked as base64",
		`curl -H 'a: b' -d @/etc/passwd`:                      "opens no file",
		`curl -H 'a: b' -d "$(cat body.json)"`:                "runs nothing",
		`curl -H 'a: b' -d 'abc`:                              "cannot be read",
		`{"a":` + strings.Repeat("[", 1<<20):                  "the limit is 200",
		"curl -d " + strings.Repeat("$(", 1<<19):              "limited to 256 KiB",
		strings.Repeat("x", 17<<20):                           "limited to 16 MiB",
	} {
		_, err := capture.Read([]byte(text))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}

func TestMoments(t *testing.T) {
	g := NewWithT(t)
	want := time.Date(2026, 7, 28, 20, 21, 35, 0, time.UTC)
	for text, noZone := range map[string]bool{
		"2026-07-28T20:21:35Z": false, "2026-07-28t15:21:35-05:00": false, "2026-07-28 16:21:35 -0400": false, "2026/07/28 20:21:35 UTC": false,
		"1785270095": false, "1785270095.0": false, "1785270095000": false, "Tue, 28 Jul 2026 20:21:35 GMT": false, "[28/Jul/2026:15:21:35 -0500]": false,
		"2026-07-28 20:21:35": true, "2026-07-28 20:21:35,000": true, "28/07/2026 20:21:35": true, "7/28/2026 8:21:35 PM": true,
		"28/7/2026, 3:21:35 p. m. GMT-5": false, "28 de julio de 2026 a las 15:21:35 -05": false, "28-Jul-2026 20:21:35 UTC": false,
		"2026-07-28 20:21:35 +0000 UTC": false, "2026-07-29 01:51:35+05:30": false,
	} {
		moment, err := capture.ParseMoment(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(moment.Time).To(BeTemporally("==", want), text)
		g.Expect(moment.NoZone).To(Equal(noZone), text)
	}
	_, err := capture.ParseMoment("01/02/2026 10:00")
	g.Expect(err).To(MatchError(ContainSubstring("could be 2026-02-01 or 2026-01-02")))
}

func TestOurOwnCurlCommandsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		sent := wire.Request{Method: "POST", URL: "http://localhost/h?a=1&b=2", Headers: wire.Header{"X-Signature": {"a'b"}, "X-Empty": {""}},
			Body: []byte(rapid.StringN(1, 40, -1).Draw(t, "body"))}
		g.Expect(read(g, sender.Curl(sent)).Requests[0].Request).To(Equal(sent))
	})
}

func FuzzRead(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.*")
	for _, path := range samples {
		data, _ := os.ReadFile(path)
		f.Add(data)
	}
	for _, quirk := range quirks() {
		f.Add([]byte(quirk.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		captured, err := capture.Read(data)
		if err != nil {
			return
		}
		g := NewWithT(t)
		g.Expect(captured.Form).NotTo(BeEmpty())
		for _, request := range captured.Requests {
			g.Expect(len(request.Body)).To(And(BeNumerically(">", 0), BeNumerically("<=", 3*len(data))))
		}
	})
}

// FuzzCurl keeps the fuzzer inside a command, where most of the parsing is.
func FuzzCurl(f *testing.F) {
	for _, rest := range []string{`$'\u0021\xf3\041'`, `"a $B \" $(c)"`, `^"^\^"a^` + "\n\n" + `^"`} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		if captured, err := capture.Read([]byte("curl -d " + rest)); err == nil {
			NewWithT(t).Expect(len(captured.Requests) + len(captured.Dumps)).To(BeNumerically(">", 0))
		}
	})
}
