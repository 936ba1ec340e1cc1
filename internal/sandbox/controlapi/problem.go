package controlapi

import (
	"errors"
	"fmt"
	"net/http"
)

// Problem is an error in the form of RFC 9457.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func (p *Problem) Error() string { return p.Detail }

// Errorf makes an error that is answered with the given status.
func Errorf(status int, format string, args ...any) error {
	return newProblem(status, fmt.Sprintf(format, args...))
}

// Invalid marks an error as the caller's mistake, to be answered with 400. Nil stays nil.
func Invalid(err error) error {
	if err == nil {
		return nil
	}
	return newProblem(http.StatusBadRequest, err.Error())
}

func newProblem(status int, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

// WriteProblem answers with an error. One that is no Problem is a 500.
func WriteProblem(w http.ResponseWriter, err error) {
	problem, ok := errors.AsType[*Problem](err)
	if !ok {
		problem = newProblem(http.StatusInternalServerError, err.Error())
	}
	write(w, problem.Status, "application/problem+json", problem)
}
