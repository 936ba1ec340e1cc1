package explain_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"github.com/paydrill/paydrill/harness/wire"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/support/explain"
)

// delivery is one attempt, so many seconds into the ticket.
type delivery struct {
	provider, event, id, payment string
	attempt, second, status, ms  int
	secret                       string
}

func at(second int) time.Time { return time.Date(2026, 7, 28, 20, 0, second, 0, time.UTC) }

func (d delivery) request(g Gomega) wire.Request {
	provider := named(cmp.Or(d.provider, "bolivar"))
	event, err := provider.Event(cmp.Or(d.event, "settled"))
	g.Expect(err).NotTo(HaveOccurred())
	message := provider.Compose(event, event.Variants[0], dialect.Details{EventID: cmp.Or(d.id, "701"), PaymentID: cmp.Or(d.payment, "pay-a"), Amount: "125000", At: at(0)})
	return signed(g, provider, provider.Request("/hook", message, max(d.attempt, 1)), at(d.second), dialect.Key{Secret: cmp.Or(d.secret, sampleSecret)})
}

// appLog writes each delivery on one line as it arrives, and its answer on another.
func appLog(g Gomega, deliveries ...delivery) string {
	var arrivals, answers string
	for i, d := range deliveries {
		request := d.request(g)
		arrivals += fmt.Sprintf(`{"time":%q,"reqId":"r%d","headers":%s,"raw":%s}`+"\n", at(d.second).Format(time.RFC3339), i, headerStyles()["JSON"].write(request.Headers), asJSONString(string(request.Body)))
		if d.status != 0 {
			answers = fmt.Sprintf(`{"reqId":"r%d","res":{"statusCode":%d},"responseTime":%d}`+"\n", i, d.status, max(d.ms, 1)) + answers
		}
	}
	return arrivals + answers
}

// accessLog takes pairs of a second and a status.
func accessLog(route string, pairs ...int) (text string) {
	for i := 0; i < len(pairs); i += 2 {
		text += fmt.Sprintf("10.0.0.7 - - [%s] \"POST %s HTTP/1.1\" %d 2 \"-\" \"-\"\n", at(pairs[i]).Format("02/Jan/2006:15:04:05 -0700"), route, pairs[i+1])
	}
	return text
}

// problems writes each as its payment and its kind, with a ? if it is only likely.
func problems(explanation *explain.Explanation) (all []string) {
	for _, c := range explanation.Ticket.Cases {
		for _, problem := range c.Problems {
			all = append(all, strings.TrimSpace(c.PaymentID+" "+string(problem.Kind)+map[bool]string{false: "?"}[problem.Certain]))
		}
	}
	return all
}

func listRow(id, event, payment, status, payload string) string {
	return fmt.Sprintf(`{"id":%q,"event_type":"payment.%s","aggregate_id":%q,"status":%q,"attempts":1,"created_at":"2026-07-28T20:00:00Z"%s}`, id, event, payment, status, payload)
}

func TestEachProblemIsFound(t *testing.T) {
	g := NewWithT(t)
	fine := delivery{id: "700", payment: "pay-fine", status: 200}
	list := `{"data":[` + listRow("701", "settled", "pay-a", "published", "") + "," + listRow("702", "settled", "pay-b", "dead", "") + "," +
		listRow("703", "settled", "pay-c", "published", "") + "," + listRow("704", "failed", "pay-d", "published", "") + "]}"
	refusedFrom := func(secret string) string {
		return appLog(g, fine, delivery{second: 60, status: 401, secret: secret}, delivery{id: "702", payment: "pay-b", second: 61, status: 401, secret: secret},
			delivery{second: 65, attempt: 2, status: 401, secret: secret})
	}
	for name, c := range map[string]struct {
		files []string
		want  []string
		says  string
	}{
		"nothing":          {[]string{appLog(g, fine, delivery{status: 500}, delivery{attempt: 2, second: 5, status: 200})}, nil, "no event that was lost"},
		"accepted twice":   {[]string{appLog(g, fine, delivery{status: 200}, delivery{attempt: 2, second: 900, status: 200})}, []string{"pay-a accepted-twice"}, "counted twice (1): 1250.00 BS"},
		"an overlap":       {[]string{appLog(g, delivery{status: 200, ms: 12000}, delivery{attempt: 2, second: 10, status: 200})}, []string{"pay-a overlap", "pay-a accepted-twice"}, "still running"},
		"a gap that tells": {[]string{appLog(g, delivery{}, delivery{attempt: 2, second: 10})}, []string{"pay-a retried-after-timeout?"}, "deadline plus its wait"},
		"out of order":     {[]string{appLog(g, delivery{event: "reversed", id: "702", status: 200}, delivery{second: 3, status: 200})}, []string{"pay-a out-of-order"}, "payment.reversed, which leaves 0.00 BS"},
		"in order":         {[]string{appLog(g, delivery{event: "reversed", id: "702", second: 3, status: 200}, delivery{status: 200})}, nil, ""},
		"never accepted":   {[]string{appLog(g, fine, delivery{status: 500}, delivery{attempt: 2, second: 5, status: 500})}, []string{"pay-a never-accepted"}, "not delivered (1): 1250.00 BS"},
		"attempts missing": {[]string{appLog(g, delivery{status: 500}, delivery{attempt: 4, second: 65, status: 200})}, []string{"pay-a attempts-missing"}, "not here: 2, 3."},
		"a retry missing": {[]string{appLog(g, delivery{provider: "rivopay", status: 500}, delivery{provider: "rivopay", second: 65, status: 200})},
			[]string{"pay-a attempts-missing?"}, "due 5 s after attempt 1"},
		"all 401":           {[]string{refusedFrom("")}, []string{"all-refused", "pay-a never-accepted", "pay-b never-accepted"}, "became 401 at 2026-07-28 20:01:00 UTC.*the change was in your endpoint"},
		"all 401, new key":  {[]string{refusedFrom("whsec_rotated")}, []string{"all-refused", "pay-a never-accepted", "pay-b never-accepted"}, "the provider's key changed then"},
		"an access log":     {[]string{logSample("access.log")}, []string{"retried-after-timeout?", "never-accepted?"}, "answered 499, 200.*redirect"},
		"401s, no bodies":   {[]string{accessLog("/hook", 0, 200, 100, 401, 300, 401, 500, 401)}, []string{"all-refused"}, "became 401 at 2026-07-28 20:01:40"},
		"a proxy's answers": {[]string{appLog(g, delivery{}, delivery{attempt: 2, second: 10}), accessLog("/hook", 5, 499, 10, 200)}, []string{"pay-a retried-after-timeout"}, ""},
		"a load balancer": {[]string{`https 2026-07-28T20:00:05.1Z app/a/1 1.2.3.4:9 10.0.0.1:80 0.000 -1 -1 460 - 34 0 "POST https://a.example:443/hook HTTP/1.1" "-"` + "\n" +
			`https 2026-07-28T20:00:10.2Z app/a/1 1.2.3.4:9 10.0.0.1:80 0.000 0.031 0.000 200 200 34 2 "POST https://a.example:443/hook HTTP/1.1" "-"`}, []string{"retried-after-timeout?"}, ""},
		"one delivery in two files": {[]string{appLog(g, fine, delivery{status: 200}), asCSV(',', []string{"id", "payload"}, []string{"1", string(delivery{}.request(g).Body)})}, nil, ""},
		"a list and a log": {[]string{appLog(g, delivery{status: 200}), list},
			[]string{"pay-b never-arrived", "pay-c never-arrived?", "pay-d never-arrived?"}, "The same happened to pay-c, pay-d."},
		"a list and a ledger": {[]string{list, "id;Pago;Monto;Fecha\n1;pay-a;1.250,00;28/07/2026 15:00:01\n2;pay-a;1.250,00;28/07/2026 15:00:11\n3;pay-c;9,00;28/07/2026 15:01:00\n"},
			[]string{"pay-a recorded-twice", "pay-b never-arrived"}, "each with the amount 1.250,00.*twice (1): 1.250,00 (as the table writes it)"},
		"a list with the last answer": {[]string{"[" + listRow("702", "settled", "pay-b", "dead", `,"last_error":"el receptor respondió 500"`) + "]", "id,payment_id,amount\n1,pay-a,5\n"},
			[]string{"pay-b never-accepted"}, "no trace of it. Attempt 1 got 500"},
		"two events' retries at once": {[]string{accessLog("/hook", 1, 500, 4, 499, 5, 200, 7, 500, 7, 200, 9, 200, 22, 500)},
			[]string{"retried-after-timeout?", "never-accepted?"}, "answered 499, 200.*answered 500, 500, 500"},
		"a list and plain lines":  {[]string{list, "credited pay-a for event 701\nsaw event 703 on port 704\n"}, []string{"pay-b never-arrived", "pay-d never-arrived?"}, ""},
		"a list from another day": {[]string{strings.ReplaceAll(list, "07-28", "07-20"), appLog(g, fine)}, []string{"pay-b never-arrived"}, ""},
		"a ledger alone":          {[]string{"id,event_id,payment_id,amount\n1,701,pay-a,5\n2,702,pay-b,5\n3,701,pay-a,5\n"}, []string{"pay-a recorded-twice"}, ""},
		"plain lines alone":       {[]string{strings.Repeat("2026-07-28 15:00:01 Pago pay-0001 acreditado, evento 70402\n", 2)}, []string{"pay-0001 recorded-twice?"}, ""},
		"a ledger in Spanish":     {[]string{"Nro;Referencia del pago;Monto (Bs.);Saldo\n1;pay-a;5,00;5,00\n2;pay-a;5,00;10,00\n"}, []string{"pay-a recorded-twice"}, ""},
		"an overlap beside a list": {[]string{appLog(g, delivery{status: 200, ms: 12000}, delivery{attempt: 2, second: 10, status: 200}), "[" + listRow("701", "settled", "pay-a", "published", "") + "]"},
			[]string{"pay-a overlap", "pay-a accepted-twice"}, "ran for 12 s"},
		"Apache's microseconds":  {[]string{strings.Replace(accessLog("/hook", 0, 200, 10, 200), "\n", " 12400000\n", 1)}, []string{"overlap?", "accepted-twice?"}, "ran for 12 s"},
		"failures with no retry": {[]string{accessLog("/hook", 0, 200, 3600, 499, 9000, 200)}, nil, "went wrong.*: 1. The first is on line 2, and got 499"},
		"two bodies cut alike":   {[]string{strings.Repeat("INFO "+sampleHeaders+`INFO {"eventType":"payment.settled","i`+"\n\n", 2)}, nil, "could not check"},
		"double entry":           {[]string{"id,event_id,account,amount\n1,701,cash,5\n2,701,sales,5\n"}, nil, ""},
	} {
		explanation, err := explainFiles(explain.Options{Secret: sampleSecret}, c.files...)
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(problems(explanation)).To(Equal(c.want), name)
		g.Expect(explanation.Reply).To(MatchRegexp("(?s)"+strings.NewReplacer("(", `\(`, ")", `\)`).Replace(c.says)), name)
		if c.want != nil {
			var text strings.Builder
			g.Expect(explanation.WriteText(&text, 0, false)).To(Succeed())
			g.Expect(text.String()).NotTo(ContainSubstring("nobody"), name)
			g.Expect(explanation.Reply).To(HavePrefix("Hello,\n\n"+explanation.Ticket.Cases[0].Problems[0].Title), name)
		}
	}
}

func TestARequestThatALogPrintsSeveralTimesIsOneDelivery(t *testing.T) {
	styles := map[string]string{ // each takes the time, the headers, the body and its repr
		"on arrival and with its answer": "%[1]s in %[2]s %[3]q\n%[1]s processing %[4]s\n%[1]s done status=200 %[2]s %[3]q\n",
		"raw and parsed":                 "%[1]s POST /hook %[2]s\n%[1]s raw %[3]s\n%[1]s parsed %[4]s\nPOST /hook 200 3 ms\n",
	}
	for style, format := range styles {
		for _, provider := range []string{"bolivar", "rivopay", "stripe", "wompi", "mercadopago", "standard-webhooks"} {
			g, name := NewWithT(t), provider+", "+style
			logged := func(d delivery) string {
				d.provider, d.secret = provider, printedSecret
				request := d.request(g)
				return fmt.Sprintf(format, at(d.second).Format(time.RFC3339), headerStyles()["JSON"].write(request.Headers), request.Body, asRepr(gjson.ParseBytes(request.Body)))
			}
			log := logged(delivery{id: "701", payment: "9001"}) + logged(delivery{id: "702", payment: "9002", second: 1})
			for _, options := range []explain.Options{{}, {Secret: printedSecret}} {
				once := explained(g, log, options)
				g.Expect(once.Requests).To(HaveExactElements(HaveField("Status", 200), HaveField("Status", 200)), name)
				g.Expect(problems(once)).To(BeEmpty(), name)
				twice := explained(g, log+logged(delivery{id: "702", payment: "9002", second: 1}), options)
				g.Expect(problems(twice)).To(Equal([]string{"9002 accepted-twice"}), name)
			}
		}
	}
}

func TestLostEventsHaveTheirSumAndTheirCommands(t *testing.T) {
	g := NewWithT(t)
	amount := func(sum string) string { return `,"payload":{"amount":"` + sum + `"}` }
	list := "[" + listRow("701", "settled", "pay-a", "published", amount("125000")) + "," + listRow("702", "settled", "pay-b", "dead", amount("1999")) + "," +
		listRow("703", "settled", "pay-c", "published", amount("5000")) + "," + listRow("704", "settled", "pay-d", "dead", "") + "]"
	explanation, err := explainFiles(explain.Options{}, appLog(g, delivery{status: 200}, delivery{attempt: 2, second: 60, status: 200}), list, "Hola, les mando todo.")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(explanation.Ticket.AtStake).To(HaveExactElements(
		And(HaveField("Kind", "twice"), HaveField("Sums", []string{"1250.00 BS"})),
		And(HaveField("Kind", "lost"), HaveField("Sums", []string{"69.99 BS"}), HaveField("Events", 3), HaveField("Unpriced", 1))))
	g.Expect(explanation.Ticket.Redeliver).To(HaveExactElements(HaveSuffix("/702/retry"), HaveSuffix("/703/retry"), HaveSuffix("/704/retry")))
	g.Expect(explanation.Notes).To(ConsistOf(ContainSubstring("file3")))
}

func TestARefusedEventIsRedeliveredUnlessATableHasIt(t *testing.T) {
	g, list := NewWithT(t), "["+listRow("701", "settled", "pay-a", "dead", "")+"]"
	log := "{'X-Event-Id': '701'}\n" + appLog(g, delivery{status: 500})
	for table, commands := range map[string]int{"id,event_id\n1,700\n": 1, "id,event_id\n1,701\n": 0} {
		g.Expect(explainFiles(explain.Options{}, list, log, table)).To(HaveField("Ticket.Redeliver", HaveLen(commands)), table)
	}
}

func TestAnAnswerThatTwoServersLoggedIsStillTheWebhooks(t *testing.T) {
	g := NewWithT(t)
	explanation, err := explainFiles(explain.Options{}, appLog(g, delivery{}), accessLog("/hook", 0, 500), accessLog("/hook", 0, 500))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(explanation.Requests).To(HaveExactElements(HaveField("Status", 500)))
}

func TestAListOfWholeEventsIsComparedToo(t *testing.T) {
	g := NewWithT(t)
	arrived, lost := delivery{provider: "stripe", id: "evt_1", payment: "pi_1", status: 200}, delivery{provider: "stripe", id: "evt_2", payment: "pi_2"}
	explanation, err := explainFiles(explain.Options{}, fmt.Sprintf(`{"object":"list","data":[%s,%s]}`, arrived.request(g).Body, lost.request(g).Body), appLog(g, arrived))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(problems(explanation)).To(Equal([]string{"pi_2 never-arrived?"}))
	g.Expect(explanation.Ticket.AtStake[0].Sums).To(Equal([]string{"1250.00 MXN"}))
}

func TestPathPicksTheRoute(t *testing.T) {
	g := NewWithT(t)
	log := accessLog("/login", 0, 200, 1, 200, 2, 200) + accessLog("/pagos/", 10, 499, 15, 200)
	_, err := explainFiles(explain.Options{}, log)
	g.Expect(err).To(MatchError(ContainSubstring("--path; the log has POSTs to /login (3), /pagos (2)")))
	g.Expect(problems(explained(g, log, explain.Options{Path: "/pagos"}))).To(HaveLen(1))
	g.Expect(problems(explained(g, log, explain.Options{Path: "/login"}))).To(BeEmpty())
}
