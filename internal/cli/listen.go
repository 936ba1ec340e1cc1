package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/sandbox/controlapi"
	"github.com/paydrill/paydrill/internal/shared/lang"
)

// stopGrace is how long requests in flight may take once a server is told to stop.
const stopGrace = 3 * time.Second

// listenFlags are --listen and, on a server with a control API, --control-token.
type listenFlags struct {
	address    string
	token      string
	hasControl bool
}

func (f *listenFlags) register(cmd *cobra.Command, fallback string) {
	cmd.Flags().StringVar(&f.address, "listen", fallback, "the `host:port` to listen on; port 0 picks a free one")
}

func (f *listenFlags) registerWithToken(cmd *cobra.Command, fallback string) {
	f.register(cmd, fallback)
	f.hasControl = true
	cmd.Flags().StringVar(&f.token, "control-token", "", "the bearer `token` that the control API demands; needed off loopback")
}

// listen opens the port, unless that would leave the control API open to other machines.
func (f *listenFlags) listen() (net.Listener, error) {
	address, err := resolveListen(f.address)
	if err != nil {
		return nil, err
	}
	if f.token != strings.TrimSpace(f.token) {
		return nil, lang.Errorf("--control-token starts or ends with white space, which a header cannot carry")
	}
	if f.hasControl && f.token == "" && controlapi.OffLoopback(address) {
		return nil, lang.Errorf("other machines can reach %s, so the control API needs a token: pass --control-token or set PAYDRILL_CONTROL_TOKEN, or listen on 127.0.0.1", f.address)
	}
	return listenTCP(f.address)
}

// resolveListen reads host:port as a person types it. A port alone is on loopback.
func resolveListen(typed string) (*net.TCPAddr, error) {
	text := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(typed), "http://"), "/")
	if _, err := strconv.Atoi(text); err == nil {
		text = "127.0.0.1:" + text
	}
	_, port, err := net.SplitHostPort(text)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return nil, lang.Errorf("--listen is %q; write it as HOST:PORT, such as 127.0.0.1:4780, with a port from 0 to 65535", typed)
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil {
		return nil, lang.Errorf("--listen is %q, whose host is not known; use 127.0.0.1, or 0.0.0.0 for every address", typed)
	}
	return address, nil
}

// listenTCP opens the port that --listen names.
func listenTCP(typed string) (net.Listener, error) {
	address, err := resolveListen(typed)
	if err != nil {
		return nil, err
	}
	const takenOnWindows = syscall.Errno(10048)
	listener, err := net.ListenTCP("tcp", address)
	switch {
	case err == nil:
		return listener, nil
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, takenOnWindows):
		return nil, lang.Errorf("%s is already in use; stop the program that has it, or pass another --listen (port 0 picks a free one)", address)
	case errors.Is(err, os.ErrPermission):
		return nil, lang.Errorf("listening on %s is not permitted; pass a --listen port above 1023", address)
	}
	return nil, lang.Errorf("cannot listen on %s (%w); use 127.0.0.1, or 0.0.0.0 for every address", address, errors.Unwrap(err))
}

// listenerURL returns the base URL by which this machine reaches a listener.
func listenerURL(listener net.Listener) string {
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		return "http://127.0.0.1:" + strconv.Itoa(address.Port)
	}
	return "http://" + listener.Addr().String()
}

// serveUntilStopped prints the base URL, alone on the first line of stdout, and then the notes
// on stderr. It serves until the command is interrupted, which also ends each request's context.
func serveUntilStopped(cmd *cobra.Command, listener net.Listener, handler http.Handler, notes ...lang.Text) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute, // there is no limit on writing: waits and scripted stalls are long on purpose
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    256 << 10,
		ErrorLog:          log.New(cmd.ErrOrStderr(), "paydrill: ", 0),
		BaseContext:       func(net.Listener) context.Context { return controlapi.WithListener(cmd.Context(), listener.Addr()) },

		DisableGeneralOptionsHandler: true,
	}
	fmt.Fprintln(cmd.OutOrStdout(), listenerURL(listener))
	for _, note := range notes {
		remark(cmd, note)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return lang.Errorf("the server stopped: %w", err)
	case <-cmd.Context().Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
