package reference

import (
	"bufio"
	"cmp"
	"crypto"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const otherSecret = "the other rail's key"

var rsaKeys = sync.OnceValue(func() map[string]*rsa.PrivateKey {
	keys := map[string]*rsa.PrivateKey{}
	for _, kid := range []string{"first", "second", "rotated"} {
		keys[kid] = must(rsa.GenerateKey(rand.Reader, 2048))
	}
	return keys
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a receiver on a socket, and a small provider that talks to it.
type rig struct {
	*WithT
	*Receiver
	addr   string
	events atomic.Int64

	polled                     sync.Map // payment id → outcome
	records                    sync.Map // payment id → the lookup's whole answer, in place of polled
	rotated, failOnce, hanging atomic.Bool
	duringLookup               atomic.Pointer[func()] // runs once, after the record is read
	fetches, payouts           atomic.Int64
}

func newRig(t *testing.T, cfg Config) *rig {
	cfg.Secret = cmp.Or(cfg.Secret, map[string]string{bolivar: "whsec_example", rivopay: "00112233aabb"}[cfg.Provider], "whsec_c2VjcmV0")
	cfg.OtherSecret, cfg.Outcome, cfg.Deadline = otherSecret, "failed", time.Hour
	r := &rig{WithT: NewWithT(t), Receiver: must(New(cfg))}
	api := httptest.NewServer(r.providerAPI())
	r.SetAPIBase(api.URL)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.addr = listener.Addr().String()
	served := make(chan error)
	go func() { served <- r.Serve(listener) }()
	t.Cleanup(func() {
		r.Close()
		r.Expect(<-served).To(Succeed())
		api.Close()
	})
	return r
}

func (r *rig) providerAPI() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v2/webhook/keys", func(w http.ResponseWriter, _ *http.Request) {
		r.fetches.Add(1)
		var set jose.JSONWebKeySet
		for _, kid := range []string{"first", "second", "rotated"} {
			if kid != "rotated" || r.rotated.Load() {
				set.Keys = append(set.Keys, jose.JSONWebKey{KeyID: kid, Key: &rsaKeys()[kid].PublicKey})
			}
		}
		writeJSON(w, set)
	})
	mux.HandleFunc("POST /v2/payments", func(http.ResponseWriter, *http.Request) { r.payouts.Add(1) })
	mux.HandleFunc("GET /{version}/{resource}/{id}", func(w http.ResponseWriter, req *http.Request) {
		if record, ok := r.records.Load(req.PathValue("id")); ok {
			if meanwhile := r.duringLookup.Swap(nil); meanwhile != nil {
				(*meanwhile)()
			}
			fmt.Fprint(w, record)
			return
		}
		state, known := r.polled.Load(req.PathValue("id"))
		switch {
		case r.hanging.Load():
			<-req.Context().Done()
		case r.failOnce.Swap(false):
			w.WriteHeader(http.StatusBadGateway)
		case !known:
			w.WriteHeader(http.StatusNotFound)
		default:
			fmt.Fprintf(w, `{"payload":{"state":%q}}`, word(state.(outcome)))
		}
	})
	return mux
}

func word(what outcome) string {
	if what == settled {
		return "completed"
	}
	return string(what)
}

// delivery is signed when it is posted, unless signature is set.
type delivery struct {
	body, key, kid, timestamp string
	query                     string
	header                    map[string]string
	signature                 func(good string) string
	unsigned, split           bool
	giveUpAfter               time.Duration
}

// event makes a valid delivery, and has the lookup agree with it.
func (r *rig) event(paymentID string, what outcome) delivery {
	r.polled.Store(paymentID, what)
	id := r.events.Add(1)
	return delivery{
		body: map[string]string{
			bolivar:  fmt.Sprintf(`{"id":"%d","eventType":"payment.%s","attempt":1,"payload":{"paymentId":%q,"amount":"5","reference":"x"}}`, id, what, paymentID),
			rivopay:  fmt.Sprintf(`{"eventType":"payin.%s","txId":%q,"type":"PAYIN","status":%[1]q}`, word(what), paymentID),
			alibanca: fmt.Sprintf(`{"type":"payment.state.changed","apiVersion":"v2","traceId":"t%d","payload":{"id":%q,"state":%q}}`, id, paymentID, word(what)),
		}[r.cfg.Provider],
		key: r.cfg.Secret, kid: "first", timestamp: r.stamp(0), giveUpAfter: time.Minute,
		header: map[string]string{"Content-Type": "application/json", "x-event-id": fmt.Sprint(id), "x-webhook-key-id": "first"},
	}
}

func (r *rig) stamp(age time.Duration) string {
	at := time.Now().Add(-age)
	if r.cfg.Provider == bolivar {
		return strconv.FormatInt(at.UnixMilli(), 10)
	}
	return at.UTC().Format("2006-01-02T15:04:05.000Z")
}

func (d delivery) with(path, raw string) delivery {
	d.body = must(sjson.SetRaw(d.body, path, raw))
	return d
}

func (r *rig) sign(d delivery) string {
	if !r.provider.usesHMAC() {
		digest := sha256.Sum256([]byte(d.body))
		return base64.StdEncoding.EncodeToString(must(rsa.SignPKCS1v15(nil, rsaKeys()[d.kid], crypto.SHA256, digest[:])))
	}
	mac := hmac.New(sha256.New, []byte(d.key))
	fmt.Fprint(mac, d.timestamp+r.provider.separator+d.body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// post returns the status, or 0 if the sender gave up.
func (r *rig) post(d delivery) int {
	head := fmt.Sprintf("POST /webhook?%s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n", d.query, len(d.body))
	for name, value := range d.header {
		head += name + ": " + value + "\r\n"
	}
	if r.provider.usesHMAC() && d.timestamp != "" {
		head += r.provider.timestampHeader + ": " + d.timestamp + "\r\n"
	}
	if signature := r.sign(d); !d.unsigned {
		if d.signature != nil {
			signature = d.signature(signature)
		}
		head += r.provider.signatureHeader + ": " + signature + "\r\n"
	}
	conn := must(net.Dial("tcp", r.addr))
	defer conn.Close()
	rest := head + "\r\n" + d.body
	if d.split {
		fmt.Fprint(conn, rest[:len(rest)-5])
		time.Sleep(300 * time.Millisecond)
		rest = rest[len(rest)-5:]
	}
	fmt.Fprint(conn, rest)
	r.Expect(conn.SetDeadline(time.Now().Add(d.giveUpAfter))).To(Succeed())
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

func (r *rig) call(method, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	r.ServeHTTP(w, httptest.NewRequest(method, path, nil))
	return w
}

func (r *rig) probed(paymentID string) string {
	w := r.call(http.MethodGet, "/probe/"+paymentID)
	if w.Code == http.StatusNotFound {
		return "none"
	}
	return gjson.Get(w.Body.String(), "state").Str + "|" + gjson.Get(w.Body.String(), "effects").Raw
}

func (r *rig) idle() bool {
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	for _, p := range r.store.payments {
		if p.unfinished > 0 {
			return false
		}
	}
	return true
}

func (r *rig) drain() { r.Eventually(r.idle, time.Minute, time.Millisecond).Should(BeTrue()) }

// play posts each delivery, lets its work finish, and returns the last status and the probe of "p".
func (r *rig) play(deliveries ...delivery) string {
	var status int
	for _, d := range deliveries {
		status = r.post(d)
		r.drain()
	}
	return fmt.Sprint(status, " ", r.probed("p"))
}
