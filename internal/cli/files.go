package cli

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/shared/lang"
	"github.com/paydrill/paydrill/internal/shared/terminal"
)

// readFile reads a file, or stdin for "-", with textfile.Text or textfile.Bytes.
func readFile(cmd *cobra.Command, path string, limit int64, read func(io.Reader, int64) ([]byte, error)) ([]byte, error) {
	source := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, cannotRead(path, err)
		}
		defer file.Close()
		source = file
	}
	if file, ok := source.(*os.File); ok {
		turnOf(cmd).noteInput(file.Stat())
	}
	data, err := read(source, limit)
	if err != nil {
		return nil, cannotRead(path, err)
	}
	return data, nil
}

func cannotRead(path string, err error) error {
	if inner := new(fs.PathError); errors.As(err, &inner) {
		err = inner.Err
	}
	return lang.Errorf("cannot read %s: %w", path, err)
}

// writeFile writes a file, or stdout for "-".
func writeFile(cmd *cobra.Command, path string, data []byte) error {
	return copyToFile(cmd, path, bytes.NewReader(data))
}

func copyToFile(cmd *cobra.Command, path string, source io.Reader) error {
	if path == "-" {
		_, err := io.Copy(terminal.Exact(cmd.OutOrStdout()), source)
		return err
	}
	if err := turnOf(cmd).mayReplace(path); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}
