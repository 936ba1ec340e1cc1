package profile_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/shared/testenv"
	"github.com/paydrill/paydrill/reports"
)

// openssl returns a function that runs it on some input. Handlers call that, so it does not end the test.
func openssl(t *testing.T) func(input string, args ...string) []byte {
	program := testenv.Program(t, "openssl")
	return func(input string, args ...string) []byte {
		command := exec.Command(program, args...)
		command.Stdin = strings.NewReader(input)
		output, err := command.Output()
		if err != nil {
			t.Errorf("openssl %v: %v", args, err)
		}
		return output
	}
}

var errForged = errors.New("the signature is wrong")

// mercadoPagoReader follows the published recipe, and then reads the payment back.
func mercadoPagoReader(t *testing.T, api *atomic.Value) reader {
	run := openssl(t)
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	return func(request *http.Request, _ []byte) (news, error) {
		parts := map[string]string{}
		for part := range strings.SplitSeq(request.Header.Get("x-signature"), ",") {
			name, value, _ := strings.Cut(part, "=")
			parts[name] = value
		}
		id := request.URL.Query().Get("data.id")
		manifest := fmt.Sprintf("id:%s;request-id:%s;ts:%s;", id, request.Header.Get("x-request-id"), parts["ts"])
		if hex.EncodeToString(run(manifest, "dgst", "-sha256", "-binary", "-hmac", secret)) != parts["v1"] {
			return news{}, errForged
		}
		response, err := client.Get(fmt.Sprint(api.Load(), "/v1/payments/", id))
		if err != nil {
			return news{}, err
		}
		defer response.Body.Close()
		var payment struct {
			ID     int64 // a number here, and a string in the notification, as in Mercado Pago's SDK
			Status string
		}
		if err := json.NewDecoder(response.Body).Decode(&payment); err != nil || fmt.Sprint(payment.ID) != id {
			return news{}, fmt.Errorf("the lookup answered %s", response.Status)
		}
		return news{id + payment.Status, id, payment.Status}, nil
	}
}

func TestMercadoPagoAgreesWithOpenSSL(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	var api atomic.Value
	// This receiver looks up before it answers, so a hanging lookup would only use up the deadline.
	config := judge.Config{Provider: shipped(t, "mercadopago", nil), Secret: secret, Listen: "127.0.0.1:0", Skip: []string{"timing/lookup-hangs"}}
	report := judged(t, config, true, mercadoPagoReader(t, &api), func(plan *judge.Plan) { api.Store(plan.API.URL) })
	g := NewWithT(t)
	g.Expect(having(report, reports.Fail, reports.Warn, reports.Skip, reports.Unobserved)).To(And(HaveLen(1), HaveKey("timing/lookup-hangs")))
	g.Expect(having(report, reports.Pass)).To(And(
		HaveKey("signature/changed-query"), HaveKey("confirm/polled-state-wins"), HaveKey("accept/refunded"),
		Not(HaveKey("signature/changed-body")), Not(HaveKey("freshness/stale")),
	))
	g.Expect(report.Notes).To(ContainElement(ContainSubstring("does not sign the body")))
}

func TestMercadoPagosTimestampHasEitherUnit(t *testing.T) {
	for unit, want := range map[string]string{"unix-seconds": "ts=1790000000,v1=", "unix-milliseconds": "ts=1790000000250,v1="} {
		request := firstRequest(t, shipped(t, "mercadopago", map[string]string{"ts": unit}), dialect.Key{Secret: secret})
		NewWithT(t).Expect(request.Headers.Get("x-signature")).To(HavePrefix(want))
	}
}

// wompiReader follows the published recipe. With fixed properties, it does not read them from the event.
func wompiReader(t *testing.T, fixed ...string) reader {
	run := openssl(t)
	return func(request *http.Request, body []byte) (news, error) {
		var event struct {
			Data      struct{ Transaction map[string]any }
			Timestamp int64
			Signature struct {
				Properties []string
				Checksum   string
			}
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		if err := decoder.Decode(&event); err != nil {
			return news{}, err
		}
		if fixed != nil {
			event.Signature.Properties = fixed
		}
		var signed strings.Builder
		for _, property := range event.Signature.Properties {
			fmt.Fprint(&signed, event.Data.Transaction[strings.TrimPrefix(property, "transaction.")])
		}
		fmt.Fprintf(&signed, "%d%s", event.Timestamp, secret)
		right := hex.EncodeToString(run(signed.String(), "dgst", "-sha256", "-binary"))
		if !strings.EqualFold(right, event.Signature.Checksum) || request.Header.Get("X-Event-Checksum") != event.Signature.Checksum {
			return news{}, errForged
		}
		id, status := fmt.Sprint(event.Data.Transaction["id"]), fmt.Sprint(event.Data.Transaction["status"])
		return news{id + status, id, strings.Replace(status, "VOIDED", "refunded", 1)}, nil
	}
}

func TestWompiAgreesWithOpenSSL(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	config := judge.Config{Provider: shipped(t, "wompi", map[string]string{"upper_case": "true"}), Secret: secret}
	report := judged(t, config, true, wompiReader(t))
	g := NewWithT(t)
	g.Expect(having(report, reports.Fail, reports.Warn, reports.Skip, reports.Unobserved)).To(BeEmpty())
	g.Expect(having(report, reports.Pass)).To(And(HaveKey("signature/changed-body"), HaveKey("accept/voided")))
}

func TestWompiReceiverWithFixedPropertiesIsCaught(t *testing.T) {
	t.Parallel()
	config := judge.Config{Provider: shipped(t, "wompi", nil), Secret: secret, Only: []string{"accept/approved*"}}
	report := judged(t, config, false, wompiReader(t, "transaction.id", "transaction.status", "transaction.amount_in_cents"))
	NewWithT(t).Expect(having(report, reports.Fail, reports.Warn)).To(And(HaveLen(1), HaveKey("accept/approved-other-properties")))
}

// The values are those of the example in Wompi's documentation, whose printed digest does not follow from them.
func TestWompisDocumentedExample(t *testing.T) {
	g := NewWithT(t)
	const exampleSecret = "prod_events_" + "OcHnIzeBl5socpwByQ4hA52Em3USQ93Z"
	request := wire.Request{Body: []byte(`{"data":{"transaction":{"id":"1234-1610641025-49201","amount_in_cents":4490000,"status":"APPROVED"}},
		"signature":{"properties":["transaction.id","transaction.status","transaction.amount_in_cents"]},"timestamp":1530291411}`)}
	ours, err := shipped(t, "wompi", nil).Scheme.Compute(request, dialect.Key{Secret: exampleSecret})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(ours).To(Equal(openssl(t)("1234-1610641025-49201APPROVED44900001530291411"+exampleSecret, "dgst", "-sha256", "-binary")))
	g.Expect(hex.EncodeToString(ours)).To(HavePrefix("5a18ec5e"))
}

// Ed25519 and PKCS#1 v1.5 are deterministic, so key pairs too must give openssl's very bytes.
func TestEveryAlgorithmAgreesWithOpenSSL(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	run, dir := openssl(t), t.TempDir()
	for _, algorithm := range dialect.Algorithms() {
		g := NewWithT(t)
		family, hash, _ := strings.Cut(string(algorithm), "-")
		signed, given := "{timestamp}.{body}", secret
		keyFile := filepath.Join(dir, family+".pem")
		if algorithm.Plain() {
			signed += "{secret}"
		} else if !algorithm.Shared() {
			given = string(run("", "genpkey", "-algorithm", family))
			g.Expect(os.WriteFile(keyFile, []byte(given), 0o600)).To(Succeed())
		}
		provider := parse(t, edited("algorithm: hmac-sha256", "algorithm: "+string(algorithm), "{timestamp}.{body}", signed, "encoding: hex", "encoding: base64"))
		g.Expect(provider.CheckSecret(given, false)).To(Succeed())
		key, err := provider.Scheme.KeyFrom(given)
		g.Expect(err).NotTo(HaveOccurred())
		request := firstRequest(t, provider, key)

		message := "1790000000." + string(request.Body)
		var theirs []byte
		switch family {
		case "hmac":
			theirs = run(message, "dgst", "-"+hash, "-binary", "-hmac", secret)
		case "rsa":
			theirs = run(message, "dgst", "-"+hash, "-sign", keyFile)
		case "ed25519":
			messageFile := filepath.Join(dir, "message")
			g.Expect(os.WriteFile(messageFile, []byte(message), 0o600)).To(Succeed())
			theirs = run("", "pkeyutl", "-sign", "-rawin", "-inkey", keyFile, "-in", messageFile)
		default:
			theirs = run(message+secret, "dgst", "-"+family, "-binary")
		}
		g.Expect(request.Headers.Get("X-Signature")).To(Equal(base64.StdEncoding.EncodeToString(theirs)), string(algorithm))

		if !algorithm.Shared() {
			public := string(run(given, "pkey", "-pubout"))
			g.Expect(provider.CheckSecret(public, false)).To(MatchError(ContainSubstring("is a public key")))
			key, err = provider.Scheme.KeyFrom(public)
			g.Expect(err).NotTo(HaveOccurred())
		}
		g.Expect(provider.Scheme.Verify(request, key)).To(BeTrue(), string(algorithm))
		request.Body = append(request.Body, ' ')
		g.Expect(provider.Scheme.Verify(request, key)).To(BeFalse(), string(algorithm))
	}
}
