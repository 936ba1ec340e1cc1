package harness_test

import (
	"context"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/paydrill/paydrill/harness"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

var wallSpeed = control.Options{TimeScale: new(1.0)}

func accepting(b *testing.B) string { return receiver(b, func(http.ResponseWriter, *http.Request) {}) }

// BenchmarkWholeSchedule makes all 12 attempts, where the real provider takes 22.5 hours.
func BenchmarkWholeSchedule(b *testing.B) {
	r := start(b, "bolivar", harness.Config{DataDir: b.TempDir(), Options: wallSpeed}).failing("500")
	for b.Loop() {
		id := r.emit(settledEvent)
		r.advance(24 * time.Hour)
		if event := r.settled(id); event.AttemptCount != 12 {
			b.Fatalf("made %d attempts", event.AttemptCount)
		}
	}
}

// BenchmarkDeliveryAgainstVegeta accepts events over HTTP, stores them on disk, signs and delivers
// them, and compares that with vegeta sending the same body unsigned to the same receiver.
func BenchmarkDeliveryAgainstVegeta(b *testing.B) {
	for _, perCall := range []int{1, 100} {
		b.Run(strconv.Itoa(perCall)+" per call", func(b *testing.B) {
			const events, callers = 32_000, 64
			url := accepting(b)
			r := start(b, "bolivar", harness.Config{DataDir: b.TempDir(), URL: url, Options: wallSpeed})
			r.client.HTTP.Transport.(*http.Transport).MaxIdleConnsPerHost = callers
			for b.Loop() {
				var group errgroup.Group
				for range callers {
					group.Go(func() (err error) {
						for sent := 0; sent < events/callers && err == nil; sent += perCall {
							_, err = r.client.Emit(b.Context(), control.Emit{Event: "settled", Count: perCall})
						}
						return err
					})
				}
				r.ok(group.Wait())
				r.advance(0)
			}
			ours := float64(must(r.client.State(b.Context())).Counts.Published) / b.Elapsed().Seconds()
			theirs := testenv.VegetaRate(b, url, named(b, "bolivar").Events[0].Variants[0].Body, callers)
			b.ReportMetric(ours, "events/s")
			b.ReportMetric(theirs, "vegeta/s")
			b.ReportMetric(ours/theirs, "x-vegeta")
		})
	}
}

// BenchmarkProxyAgainstVegeta is the ceiling for one event a call: a reverse proxy makes the same
// two exchanges for each request, and neither stores nor signs.
func BenchmarkProxyAgainstVegeta(b *testing.B) {
	const callers = 64
	direct, body := accepting(b), named(b, "bolivar").Events[0].Variants[0].Body
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(direct)))
	proxy.Transport = &http.Transport{MaxIdleConnsPerHost: callers}
	proxied := receiver(b, proxy.ServeHTTP)
	for b.Loop() {
		b.ReportMetric(testenv.VegetaRate(b, proxied, body, callers)/testenv.VegetaRate(b, direct, body, callers), "x-vegeta")
	}
}

// BenchmarkStoreSize compares 1,000,000 delivered events on disk with 10,000. Run it alone, since
// peak-MiB is the whole process's.
func BenchmarkStoreSize(b *testing.B) {
	ctx, url := context.Background(), accepting(b)
	sizes := []int{10_000, 1_000_000}
	rigs := make([]*rig, len(sizes))
	for i, size := range sizes {
		rigs[i] = start(b, "bolivar", harness.Config{DataDir: b.TempDir(), URL: url, Options: wallSpeed})
		rigs[i].emit(control.Emit{Event: "failed", Count: 100})
		for range size / 5000 {
			rigs[i].emit(control.Emit{Event: "settled", Count: 5000})
			rigs[i].advance(0)
		}
	}
	list := func(query control.Query) func(*rig) { return func(r *rig) { must(r.client.Events(ctx, query)) } }
	for _, job := range []struct {
		name string
		run  func(*rig)
	}{
		{"page", list(control.Query{Brief: true})},
		{"page of the oldest type", list(control.Query{Brief: true, Status: control.Published, Type: "failed"})},
		{"provider's page", func(r *rig) { r.answer(200, "GET /v1/events?status=published", "") }},
		{"state", func(r *rig) { must(r.client.State(ctx)) }},
		{"delivery", func(r *rig) { r.settled(r.emit(settledEvent)) }},
	} {
		b.Run(job.name, func(b *testing.B) {
			spent := make([]time.Duration, len(sizes))
			for b.Loop() {
				for i, r := range rigs {
					began := time.Now()
					job.run(r)
					spent[i] += time.Since(began)
				}
			}
			b.ReportMetric(spent[1].Seconds()*1000/float64(b.N), "ms-at-1M")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "x-10k")
			status, _ := os.ReadFile("/proc/self/status") // only Linux has it
			if peak := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status); peak != nil {
				b.ReportMetric(must(strconv.ParseFloat(string(peak[1]), 64))/1024, "peak-MiB")
			}
		})
	}
}
