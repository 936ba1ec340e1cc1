package apis_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestWompiCreatesFindsAndVoidsTransactions(t *testing.T) {
	r := start(t, "wompi")
	order := func(cents int, method string) string {
		return fmt.Sprintf(`{"amount_in_cents":%d,"currency":"COP","customer_email":"ana@example.com","reference":"ORD 1","payment_method":%s}`, cents, method)
	}
	const card = `{"type":"CARD","token":"tok_test_1"}`
	declined := r.answer(201, "POST /v1/transactions", order(2000000, `{"type":"NEQUI","phone_number":"3992222222"}`)).Get("data")
	r.Expect(declined.Get("[status,amount_in_cents,reference]").Raw).To(Equal(`["PENDING",2000000,"ORD 1"]`))
	r.Expect(r.answer(422, "POST /v1/transactions", order(2000000, card)).Get("error.messages.reference.0").Str).To(ContainSubstring("used already"))
	r.Expect(r.sandbox.Advance(t.Context(), time.Second)).To(Succeed())
	r.Expect(r.answer(422, "POST /v1/transactions", order(2000050, card)).Get("error.messages.amount_in_cents.0").Str).To(ContainSubstring("whole pesos"))

	id := r.answer(201, "POST /v1/transactions", order(2000000, card)).Get("data.id").Str
	r.Expect(r.sandbox.Advance(t.Context(), time.Second)).To(Succeed())
	r.Expect(r.answer(200, "GET /v1/transactions?reference=ORD+1", "").Get("data.#.status").Raw).To(Equal(`["APPROVED","DECLINED"]`))
	r.answer(422, "POST /v1/transactions/"+id+"/void", `{"amount_in_cents":2000100}`)
	r.answer(201, "POST /v1/transactions/"+id+"/void", "")
	r.Expect(r.answer(200, "GET /v1/transactions/"+id, "").Get("data.[status,customer_email,payment_method_type]").Raw).To(Equal(`["VOIDED","ana@example.com","CARD"]`))
	r.Expect(r.told(id)).To(Equal([]string{"approved", "voided"}))
	r.Expect(r.answer(404, "GET /v1/transactions/1", "").Get("error.type").Str).To(Equal("NOT_FOUND_ERROR"))
}
