package sender

import (
	"context"
	"net/http"
	"time"

	"github.com/paydrill/paydrill/harness/wire"
)

// OnlyHTTP2 reports whether a URL answers a GET over HTTP/2, and turns the same GET away over HTTP/1.1.
func (s *Sender) OnlyHTTP2(ctx context.Context, url string, timeout time.Duration) bool {
	request := wire.Request{Method: http.MethodGet, URL: url}
	older := s.Send(ctx, request, timeout)
	switch older.Status() {
	case 0, http.StatusBadRequest, http.StatusForbidden, http.StatusUpgradeRequired, http.StatusHTTPVersionNotSupported:
	default:
		return false
	}
	newer := Sender{options: s.options, transport: s.transport.Clone()}
	defer newer.Close()
	newer.transport.Protocols = new(http.Protocols)
	newer.transport.Protocols.SetHTTP2(true)
	newer.transport.Protocols.SetUnencryptedHTTP2(true)
	status := newer.Send(ctx, request, timeout).Status()
	return status != 0 && status != older.Status()
}
