package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const nginxSettings = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  client_body_temp_path temp;
  proxy_temp_path temp;
  fastcgi_temp_path temp;
  uwsgi_temp_path temp;
  scgi_temp_path temp;
  %s
  server {
    listen %s;
    location / { %s }
  }
}
`

// Nginx runs nginx until the test ends, with directives for its http block and for its one location. Its logs go to dir.
func Nginx(t testing.TB, http, location string) (address, dir string) {
	t.Helper()
	program := Program(t, "nginx", "/usr/sbin/nginx")
	address, dir = "127.0.0.1:"+FreePort(t), t.TempDir()
	settings := fmt.Appendf(nil, nginxSettings, http, address, location)
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), settings, 0o600); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), program, "-p", dir, "-c", "nginx.conf", "-e", "error.log")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it is killed
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		connection, err := net.Dial("tcp", address)
		if err == nil {
			connection.Close()
			return address, dir
		}
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(filepath.Join(dir, "error.log"))
			t.Fatalf("nginx did not start: %v\n%s", err, said)
		}
	}
}
