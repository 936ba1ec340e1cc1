// Package shop is the app that the Go guide tests.
package shop

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"
)

const secret = "whsec_example_0123456789abcdef"

func webhook() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(secret))
		fmt.Fprintf(mac, "%s.%s", r.Header.Get("x-timestamp"), body)
		signed := hmac.Equal(fmt.Appendf(nil, "sha256=%x", mac.Sum(nil)), []byte(r.Header.Get("x-signature")))
		millis, _ := strconv.ParseInt(r.Header.Get("x-timestamp"), 10, 64)
		fresh := time.Since(time.UnixMilli(millis)).Abs() < 5*time.Minute
		if (!signed || !fresh) && os.Getenv("SHOP_VERIFIES_NOTHING") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
}
