package shop

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

var paid, refunded sync.Map

// startShop keeps the books of Stripe's events, and verifies none.
func startShop(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event struct {
			Type string
			Data struct {
				Object struct {
					ID       string
					Amount   int64
					Intent   string `json:"payment_intent"`
					Refunded int64  `json:"amount_refunded"`
				}
			}
		}
		if json.NewDecoder(r.Body).Decode(&event) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		switch object := event.Data.Object; event.Type {
		case "payment_intent.succeeded":
			paid.Store(object.ID, object.Amount)
		case "charge.refunded":
			refunded.Store(object.Intent, object.Refunded)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func balanceOf(id string) int64 {
	in, _ := paid.LoadOrStore(id, int64(0))
	out, _ := refunded.LoadOrStore(id, int64(0))
	return in.(int64) - out.(int64)
}
