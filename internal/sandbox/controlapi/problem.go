package controlapi

import (
	"errors"
	"net/http"

	"github.com/paydrill/paydrill/internal/shared/lang"
)

// Problem is an error in the form of RFC 9457.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`

	text lang.Text
}

func (p *Problem) Error() string { return p.Detail }

// Errorf makes an error that is answered with the given status.
func Errorf(status int, format string, args ...any) error {
	return newProblem(status, lang.T(format, args...))
}

// Invalid marks an error as the caller's mistake, to be answered with 400. Nil stays nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return newProblem(http.StatusBadRequest, lang.OfError(err))
}

func newProblem(status int, detail lang.Text) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail.String(), text: detail}
}

// WriteProblem answers with an error. One that is no Problem is a 500.
func WriteProblem(w http.ResponseWriter, r *http.Request, err error) {
	problem, ok := errors.AsType[*Problem](err)
	if !ok {
		problem = newProblem(http.StatusInternalServerError, lang.OfError(err))
	}
	language, _ := lang.Parse(r.Header.Get(lang.Header)) // one that is not known reads as English
	told := *problem
	told.Detail = problem.text.In(language)
	write(w, r, told.Status, "application/problem+json", told)
}
