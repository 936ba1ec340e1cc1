package sinkapi

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/paydrill/paydrill/internal/support/capture"
	"github.com/paydrill/paydrill/sink"
)

func TestAnExportKeepsTheNewestThatFitAndSaysWhereTheRestAre(t *testing.T) {
	g := NewWithT(t)
	g.Expect(maxExport).To(BeNumerically("<", capture.MaxSize))
	recorder, err := sink.New(sink.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer recorder.Close()
	for _, letter := range strings.Split("abcde", "") {
		recorder.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat(letter, 10_000))))
	}

	answer := httptest.NewRecorder()
	newArchive(recorder.List(sink.Query{NewestFirst: true}), 25_000).ServeHTTP(answer, nil)
	g.Expect(answer.Body.Len()).To(BeNumerically("<", 25_000))
	g.Expect(answer.Body.String()).To(MatchRegexp(`(?s)"ddd.*"eee.*3 older requests did not fit .* --cursor 4\.`))

	rest, err := routes{recorder}.export(httptest.NewRequest(http.MethodGet, "/?cursor=4", nil))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(rest.requests).To(HaveExactElements(HaveField("ID", int64(1)), HaveField("ID", int64(2)), HaveField("ID", int64(3))))
}
