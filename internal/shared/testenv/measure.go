package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// VegetaRate returns how many requests a second vegeta gets through, flat out for 3 s.
func VegetaRate(b *testing.B, url string, body []byte, connections int) float64 {
	b.Helper()
	vegeta, bodyFile := Program(b, "vegeta"), filepath.Join(b.TempDir(), "body.json")
	if err := os.WriteFile(bodyFile, body, 0o600); err != nil {
		b.Fatal(err)
	}
	attack := exec.CommandContext(b.Context(), vegeta, "attack", "-rate=0", fmt.Sprint("-max-workers=", connections), "-duration=3s", "-body", bodyFile)
	attack.Stdin = strings.NewReader("POST " + url)
	report := exec.CommandContext(b.Context(), vegeta, "report", "-type=json")
	report.Stdin = bytes.NewReader(output(b, attack))
	return gjson.GetBytes(output(b, report), "throughput").Float()
}

// PeakMiB runs a command, and returns its peak resident memory. It goes through GNU time, because
// a child that Go starts is charged with its parent's peak.
func PeakMiB(b *testing.B, command *exec.Cmd) float64 {
	b.Helper()
	file := filepath.Join(b.TempDir(), "peak")
	output(b, exec.CommandContext(b.Context(), Program(b, "time"), append([]string{"-f", "%M", "-o", file}, command.Args...)...))
	text, _ := os.ReadFile(file) // if it is missing, there is no number below
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		b.Fatal(err)
	}
	return kib / 1024
}

func output(b *testing.B, command *exec.Cmd) []byte {
	b.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return stdout
}
